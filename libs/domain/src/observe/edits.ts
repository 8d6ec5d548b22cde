import { Annotations, FIELD_MANAGER, type JsonObject, type KubeObject, objectAt } from '#contracts';
import { differences, reversed, toChanges } from '../data/diff.js';
import { same } from '../data/digest.js';
import { memoized, memoizedWith } from '../data/memo.js';
import type { BuildSpec, DeploymentSpec } from '../model/build-spec.js';
import { UNKNOWN_WRITER } from '../model/cause.js';
import { annotationOf } from '../model/deployment.js';
import { lastWriter } from '../model/managed-fields.js';
import { bodyOf, deploymentOf, identify, record, type Stage, stored, type View } from '../model/stage.js';
import { comparablePods } from '../render/build-id.js';
import { canonicalPod } from '../render/canonical-pod.js';
import { withConnection } from '../render/connection.js';
import { podTemplateOf } from './adopt.js';

const comparable = memoizedWith(
  (pods: JsonObject, [endpoint, build]: [BuildSpec['endpoint'], ReturnType<typeof identify>]) =>
    comparablePods(withConnection(pods, endpoint, build), endpoint.connection),
  4,
);

const canonicalOf = memoized(canonicalPod);

function* observeEdit(
  view: View,
  buildID: string,
  spec: BuildSpec,
  own: DeploymentSpec,
  live: KubeObject,
): Stage {
  const shown = objectAt(live, 'spec', 'template');
  if (!shown || annotationOf(live, Annotations.revision) !== spec.revision) return;
  const known = bodyOf(view, own.podTemplate);
  const [before = {}, after = {}] = [known, shown].map((pods) =>
    comparable(pods, [spec.endpoint, identify(view, buildID)]),
  );
  if (same(canonicalOf(before), canonicalOf(after))) return;

  // What a webhook or a newer server adds to Slipway's own write has no other writer. Neither has a removal.
  const writer = lastWriter(live, ['spec', 'template']);
  const isAnothers = writer.name !== null && writer.name !== FIELD_MANAGER;
  const removals = differences(after, before).filter(({ from }) => from === undefined);
  if (!isAnothers && removals.length === 0) return;

  const pods = podTemplateOf(live, spec.endpoint);
  const changes = [
    ...differences(before, after).filter(({ to }) => to !== undefined),
    ...removals.map(reversed),
  ];
  const diff = toChanges(
    changes.map((change) => ({ ...change, path: ['spec', 'template', ...change.path] })),
  );
  const edit = { deployment: own.name, podTemplate: yield* stored(pods), diff };
  yield record('DeploymentEdited', edit, { buildID, actor: isAnothers ? writer : UNKNOWN_WRITER });
}

/** A hot fix becomes part of its build, so that neither a restore nor a change of connection undoes it. */
export function* observeEdits(view: View): Stage {
  for (const { buildID, spec } of view.state.builds) {
    for (const own of spec?.deployments ?? []) {
      const live = deploymentOf(view, buildID, own.group);
      if (spec && live) yield* observeEdit(view, buildID, spec, own, live);
    }
  }
}
