import {
  ConnectionSpec,
  describeErrors,
  fieldErrors,
  isTerminating,
  type TemporalEndpoint,
  without,
} from '#contracts';
import { same } from '../data/digest.js';
import { SLIPWAY, UNKNOWN_WRITER } from '../model/cause.js';
import { lastWriter } from '../model/managed-fields.js';
import type { Answer } from '../model/readings.js';
import { reportedTarget } from '../model/reported.js';
import type { Snapshot } from '../model/snapshot.js';
import { record, type Stage, type View } from '../model/stage.js';
import type { Build } from '../model/state.js';
import { readWorker, readWorkerBasics } from '../model/worker.js';

export function* forgetBuild({ now }: View, { buildID, status }: Build, actor = SLIPWAY): Stage {
  yield record('VersionStatusChanged', { from: status, to: null }, { buildID, actor });
  // The stages before this one still counted it.
  yield { wakeAt: now };
}

/** Another UID under the same name ends one incarnation and starts the next. */
export function* observeWorker(view: View): Stage {
  const { state, worker, settings } = view;
  if (state.worker && state.worker.uid !== worker?.metadata.uid) {
    for (const build of state.builds) yield* forgetBuild(view, build);
    yield record('WorkerDeleted', {}, { actor: UNKNOWN_WRITER });
  }
  if (!worker) return;

  const spec = readWorker(worker).value;
  const facts = {
    uid: worker.metadata.uid,
    generation: worker.metadata.generation ?? 0,
    mode: settings.mode,
    strategy: spec?.rollout.strategy ?? null,
    replicas: spec?.replicas ?? null,
    drainingReplicas: settings.mode === 'standalone' ? (spec?.drainingReplicas ?? null) : null,
  };
  if (same(without(state.worker ?? {}, 'cause', 'deletion'), facts)) return;
  const actor = isTerminating(worker) ? UNKNOWN_WRITER : lastWriter(worker, ['spec']);
  yield record('WorkerObserved', facts, { actor });
}

export function* observeTemplates({ state, templates }: View): Stage {
  for (const { name, kind, uid } of state.templates) {
    if (templates.some(({ facts }) => facts.uid === uid)) continue;
    yield record('TemplateRemoved', { name, kind }, { actor: UNKNOWN_WRITER });
  }
  for (const { object, facts, body } of templates) {
    if (body) yield { body };
    const known = state.templates.find(({ uid }) => uid === facts.uid);
    if (known && same({ ...known, cause: undefined }, facts)) continue;
    // The object says who wrote its spec, but not who deleted it or changed its sources.
    const edited = known?.generation !== facts.generation && !facts.deleting;
    yield record('TemplateObserved', facts, {
      actor: edited ? lastWriter(object, ['spec']) : UNKNOWN_WRITER,
    });
  }
}

/** The official controller chooses the target of a companion's worker. */
export function* observeTarget({ state, worker }: View): Stage<string | undefined> {
  const to = reportedTarget(worker);
  if (to && to !== state.target)
    yield record(
      'TargetChanged',
      { from: state.target, to },
      { buildID: to, actor: state.worker?.cause.actor },
    );
  return to;
}

/** The endpoint that the worker's spec asks for. There is none while the spec cannot be read. */
export function endpointOf({ worker, connection }: Snapshot): Answer<TemporalEndpoint> {
  const basics = worker && readWorkerBasics(worker).value;
  if (!basics) return {};
  const { connectionRef: ref, temporalNamespace } = basics;
  if (connection.unsupported)
    return { problem: { reason: 'ClusterConnectionUnsupported', message: connection.unsupported } };
  if (!connection.object)
    return { problem: { reason: 'ConnectionNotFound', message: `${ref.kind} ${ref.name} does not exist.` } };
  const parsed = ConnectionSpec.safeParse(connection.object.spec);
  if (parsed.success) return { value: { ref, connection: parsed.data, temporalNamespace } };
  const message = `${ref.kind} ${ref.name} is invalid: ${describeErrors(fieldErrors(parsed.error, 'spec'))}`;
  return { problem: { reason: 'TemporalClientCreationFailed', message } };
}
