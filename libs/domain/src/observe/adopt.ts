import {
  Annotations,
  isTerminating,
  type JsonObject,
  type KubeObject,
  Labels,
  objectAt,
  objectsAt,
  type TemporalEndpoint,
  without,
} from '#contracts';
import { same } from '../data/digest.js';
import { type BuildSpec, DEFAULT_GROUP, placeOf, revised, toRecorded } from '../model/build-spec.js';
import { annotatedEndpoint, annotationOf } from '../model/deployment.js';
import {
  deploymentOf,
  deploymentsOf,
  identify,
  record,
  type Stage,
  stored,
  type View,
} from '../model/stage.js';
import { findBuild } from '../model/state.js';
import { readWorkerBasics, settingsOf, type Worker } from '../model/worker.js';
import { mergeMaps } from '../render/base.js';
import { adoptedHashOf } from '../render/build-id.js';
import { connectionOfPods, withConnection, withoutInjections } from '../render/connection.js';
import { withoutServerDefaults } from '../render/server-defaults.js';

/** The endpoint that a live Deployment's pods poll. `asked` is the one that the worker asks for. */
function polledEndpoint(
  view: View,
  buildID: string,
  deployment: KubeObject,
  asked: TemporalEndpoint | undefined,
): TemporalEndpoint | undefined {
  const pods = objectAt(deployment, 'spec', 'template') ?? {};
  const polled = connectionOfPods(pods);
  const recorded = annotatedEndpoint(deployment) ?? findBuild(view.state, buildID)?.spec?.endpoint;
  if (!polled) return recorded ?? asked;
  // The pods have everything that it would give them. They may have more: a user's own `TEMPORAL_TLS`.
  const known = [recorded, asked].find(
    (endpoint) =>
      endpoint && same(connectionOfPods(withConnection(pods, endpoint, identify(view, buildID))), polled),
  );
  if (known) return known;
  const ref = recorded?.ref ?? (view.worker && readWorkerBasics(view.worker).value?.connectionRef);
  const own = ref && { ref, ...polled };
  // The official controller changes a pod's address without its credentials.
  return asked && own && view.settings.mode === 'companion' && placeOf(own) === placeOf(asked) ? asked : own;
}

/** A live pod template as a build's spec holds it. */
export function podTemplateOf(deployment: KubeObject, { connection }: TemporalEndpoint): JsonObject {
  const pods = objectAt(deployment, 'spec', 'template') ?? {};
  // The official controller's hashes stay among the annotations: an update without them would restart the pods.
  const metadata = { annotations: objectAt(pods, 'metadata', 'annotations') ?? {} };
  return withoutServerDefaults(mergeMaps(withoutInjections(pods, connection), { metadata }));
}

/** A spec that would make this Deployment again. */
function* specOf(
  deployment: KubeObject,
  endpoint: TemporalEndpoint,
  worker: Worker | undefined,
): Stage<BuildSpec | undefined> {
  const pods = objectAt(deployment, 'spec', 'template') ?? {};
  if (objectsAt(pods, 'spec', 'containers').length === 0) return undefined;
  const revision = annotationOf(deployment, Annotations.revision);
  const podTemplate = yield* stored(podTemplateOf(deployment, endpoint));
  const labels = without(deployment.metadata.labels ?? {}, ...Object.values(Labels));
  const liveSettings = settingsOf(labels, objectAt(deployment, 'spec') ?? {});
  // Another controller's Deployment counts as up to date, so that it is left alone until its worker changes.
  const settings = yield* stored(revision ? liveSettings : (worker?.settings ?? liveSettings));
  const spec = revised({
    deployments: [{ group: DEFAULT_GROUP, name: deployment.metadata.name, podTemplate, settings }],
    sourceHash: annotationOf(deployment, Annotations.sourceHash) ?? null,
    adoptedHash: revision
      ? (annotationOf(deployment, Annotations.adoptedHash) ?? null)
      : adoptedHashOf(pods, endpoint.connection),
    endpoint,
    configs: annotationOf(deployment, Annotations.configs)?.split(',') ?? [],
    base: null,
  });
  return revision ? { ...spec, revision } : spec;
}

/**
 * Makes the record of each build follow its Deployments. What is live is never rolled back to what is recorded.
 * `worker` is absent for a companion, and while the spec is invalid.
 */
export function* adoptBuilds(view: View, asked: TemporalEndpoint | undefined, worker?: Worker): Stage {
  for (const buildID of view.live.keys()) {
    const deployment = deploymentOf(view, buildID);
    const build = findBuild(view.state, buildID);
    if (!deployment || (isTerminating(deployment) && !build)) continue;
    const shows = ({ revision }: BuildSpec, live = deployment): boolean =>
      annotationOf(live, Annotations.revision) === revision;
    const { spec: known, nextSpec: next } = build ?? {};
    if (known && shows(known)) continue;
    if (next && shows(next)) {
      if (deploymentsOf(view, buildID).every((live) => shows(next, live)))
        yield record('BuildRecorded', { origin: 'updated', recipe: toRecorded(next) }, { buildID });
      continue;
    }
    const endpoint = polledEndpoint(view, buildID, deployment, asked);
    const spec = endpoint && (yield* specOf(deployment, endpoint, worker));
    if (spec && spec.revision !== known?.revision)
      yield record('BuildRecorded', { origin: 'adopted', recipe: toRecorded(spec) }, { buildID });
  }
}
