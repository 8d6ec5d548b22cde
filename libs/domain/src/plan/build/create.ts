import type { Actor, TemporalEndpoint, WorkerProblem } from '#contracts';
import { type BuildSpec, DEFAULT_GROUP, revised, toRecorded } from '../../model/build-spec.js';
import { buildIdOfObject, replicasOf } from '../../model/deployment.js';
import { deploymentName } from '../../model/names.js';
import { isAwaited, read } from '../../model/read.js';
import type { Answer } from '../../model/readings.js';
import { deploymentsOf, record, type Stage, stored, type View } from '../../model/stage.js';
import { type Build, isRouted } from '../../model/state.js';
import type { Worker } from '../../model/worker.js';
import { adoptedHashOf } from '../../render/build-id.js';
import { composePod, missingConfig, type Source } from '../../render/pod.js';
import { baseOf } from './bases.js';

export function waitingForConfig(missing: string[]): WorkerProblem | undefined {
  if (missing.length === 0) return undefined;
  return { reason: 'WaitingForConfig', message: `Waiting for config: ${missing.join('; ')}.` };
}

export function isMadeFrom(spec: BuildSpec, worker: Worker, source: Source): boolean {
  if (spec.adoptedHash === null) return spec.sourceHash === source.sourceHash;
  return spec.adoptedHash === adoptedHashOf(worker.podTemplate, spec.endpoint.connection);
}

export function isDeletable(view: View, { buildID, status, pinned }: Build): boolean {
  return (
    status === 'Drained' && !pinned && deploymentsOf(view, buildID).every((live) => replicasOf(live) === 0)
  );
}

/** It has neither pods nor a version, and is forgotten once Temporal has confirmed that. */
export function isOnlyRecorded({ live }: View, { buildID, status }: Build): boolean {
  return status === 'NotRegistered' && !live.has(buildID);
}

function tooManyVersions(view: View): WorkerProblem | undefined {
  const { maxVersions } = view.settings;
  const kept = view.state.builds.filter(
    (build) => !isRouted(build.status) && !isDeletable(view, build) && !isOnlyRecorded(view, build),
  ).length;
  if (kept < maxVersions) return undefined;
  const message = `${kept} old builds cannot be deleted yet, and --max-versions is ${maxVersions}. The new build waits.`;
  return { reason: 'TooManyVersions', message };
}

/** A name that no other build has, of this worker or another: `a` with build `b-c` and `a-b` with `c` want the same. */
export function freeName({ name, state, deployments, takenNames }: View, buildID: string): string {
  const taken = [
    ...takenNames,
    ...state.builds.flatMap(({ spec }) => spec?.deployments.map((deployment) => deployment.name) ?? []),
    ...deployments.filter((other) => buildIdOfObject(other) !== buildID).map(({ metadata }) => metadata.name),
  ];
  return deploymentName(name, buildID, (candidate) => taken.includes(candidate));
}

/** The spec that the worker asks for. The build's `known` one keeps its name, and its pods unless their source has changed. */
export function* specFor(
  view: View,
  worker: Worker,
  source: Source,
  endpoint: TemporalEndpoint,
  known?: BuildSpec,
): Stage<Answer<BuildSpec>> {
  const settings = yield* stored(worker.settings);
  if (known && isMadeFrom(known, worker, source)) {
    const [first, ...others] = known.deployments;
    const spec = revised({ ...known, endpoint, deployments: [{ ...first, settings }, ...others] });
    return { value: spec.revision === known.revision ? known : spec };
  }
  const base = yield* baseOf(view, 'PodTemplate');
  if (!base.value) return base;
  const { podTemplate, configs } = composePod(view.name, worker, source, base.value.template);
  const problem = waitingForConfig(missingConfig(view.templates, configs));
  if (problem) return { problem };
  const name = known?.deployments[0].name ?? freeName(view, source.buildID);
  const deployment = { group: DEFAULT_GROUP, name, podTemplate: yield* stored(podTemplate), settings };
  const hashes = { sourceHash: source.sourceHash, adoptedHash: null };
  return {
    value: revised({ ...hashes, deployments: [deployment], endpoint, configs, base: base.value.facts }),
  };
}

export function* createBuild(
  view: View,
  worker: Worker,
  source: Source,
  endpoint: TemporalEndpoint,
  actor: Actor | undefined,
): Stage<{ spec?: BuildSpec; problem?: WorkerProblem }> {
  const made = yield* specFor(view, worker, source, endpoint);
  const temporal = yield* read(view, { about: 'deployment', endpoint }, 'idle');
  const problem =
    made.problem ??
    (worker.service ? (yield* baseOf(view, 'ServiceTemplate')).problem : undefined) ??
    // Without its Secret a pod cannot start. A server that is merely down is no reason to wait.
    (temporal.problem?.reason === 'AuthSecretInvalid' ? temporal.problem : undefined) ??
    tooManyVersions(view);
  if (problem || !made.value || isAwaited(temporal)) return { problem };
  const circumstances = { buildID: source.buildID, actor };
  yield record('BuildRecorded', { origin: 'created', recipe: toRecorded(made.value) }, circumstances);
  yield record('VersionStatusChanged', { from: null, to: 'NotRegistered' }, circumstances);
  return { spec: made.value };
}
