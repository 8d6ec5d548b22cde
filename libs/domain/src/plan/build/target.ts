import {
  describeErrors,
  type JsonObject,
  type KubeObject,
  objectsAt,
  type TemporalEndpoint,
  type WorkerProblem,
} from '#contracts';
import { SECOND } from '../../data/time.js';
import type { BuildSpec } from '../../model/build-spec.js';
import { latestCause } from '../../model/cause.js';
import type { Answer } from '../../model/readings.js';
import { reportedTarget } from '../../model/reported.js';
import { bodyOf, type Precondition, reached, record, type Stage, type View } from '../../model/stage.js';
import { type Build, findBuild, hasWork } from '../../model/state.js';
import { readWorker, type Worker } from '../../model/worker.js';
import { configReferences } from '../../render/config-references.js';
import { missingConfig, type Source, sourceOf } from '../../render/pod.js';
import { createBuild, isMadeFrom, specFor, waitingForConfig } from './create.js';
import { followEndpoint } from './endpoint.js';

export interface Target {
  /** Absent until it can be computed. */
  buildID?: string;
  /** What its Deployments should be made from. Absent while there is a problem, or a reading is awaited. */
  spec?: BuildSpec;
  requires?: Precondition;
  problem?: WorkerProblem;
  /** While it cannot be computed: a build that the spec has left nonetheless. */
  left?: string;
  /** The worker or its config has only just changed, and the rest of that change may be on its way. */
  settling?: boolean;
}

const STILL_FOR = 2 * SECOND;
const CONFIG_SETTLES = 10 * SECOND;

/** The official controller computes other Build IDs, so its builds are recognised by their pod templates. */
function recognise({ state, worker: object }: View, worker: Worker, source: Source): string {
  if (worker.customBuildID || findBuild(state, source.buildID)) return source.buildID;
  const { target, routing, builds } = state;
  const twins = builds.filter(({ spec }) => spec?.adoptedHash && isMadeFrom(spec, worker, source));
  const preferred = [target, reportedTarget(object), routing?.ramping, routing?.current];
  const chosen = preferred.find((buildID) => twins.some((twin) => twin.buildID === buildID));
  return chosen ?? twins.at(-1)?.buildID ?? source.buildID;
}

/** Without its config a spec has no Build ID, but other images or references are sure to give it another. */
function hasLeft(view: View, { customBuildID, podTemplate }: Worker, { buildID, spec }: Build): boolean {
  if (customBuildID) return customBuildID !== buildID;
  if (!spec) return false;
  const imagesOf = (pods: JsonObject): unknown[] =>
    objectsAt(pods, 'spec', 'containers').map(({ image }) => image);
  const running = imagesOf(bodyOf(view, spec.deployments[0].podTemplate));
  return (
    imagesOf(podTemplate).some((image) => !running.includes(image)) ||
    configReferences(podTemplate).some((name) => !spec.configs.includes(name))
  );
}

/** Works out which build the worker's spec asks for, and records it if it is new. */
export function* chooseTarget(
  view: View,
  object: KubeObject,
  asked: Answer<TemporalEndpoint>,
): Stage<Target> {
  const { state, templates, now } = view;
  const { value: worker, errors } = readWorker(object);
  if (!worker) return { problem: { reason: 'InvalidSpec', message: describeErrors(errors) } };
  const references = configReferences(worker.podTemplate);
  const waiting = waitingForConfig(missingConfig(templates, references));
  if (waiting) {
    const ramping = findBuild(state, state.routing?.ramping);
    return {
      problem: waiting,
      left: ramping && hasLeft(view, worker, ramping) ? ramping.buildID : undefined,
    };
  }

  const computed = sourceOf(worker, templates);
  const source = { ...computed, buildID: recognise(view, worker, computed) };
  const { buildID } = source;
  const build = findBuild(state, buildID);
  const isMade = Boolean(build?.spec && isMadeFrom(build.spec, worker, source));
  const configChange = latestCause(
    ...state.templates.filter((t) => references.includes(t.name)).map((t) => t.cause),
  );
  const specChange = state.worker?.cause;
  const { at = 0 } = latestCause(specChange, configChange) ?? {};
  // A source does not say who edited it, so config that came with a change of the worker is put down to that.
  const actor = (at > (specChange?.at ?? 0) + STILL_FOR ? configChange : specChange)?.actor;

  // One apply writes its objects one by one, and half of it must not become a build, nor a rollback.
  const isChange = !isMade || (state.target ?? buildID) !== buildID;
  if (configChange && isChange && !(yield* reached(at + STILL_FOR, now))) return { settling: true };
  if (state.target !== buildID)
    yield record('TargetChanged', { from: state.target, to: buildID }, { buildID, actor });
  if (!asked.value) return { buildID, problem: asked.problem };
  if (!build?.spec) return { buildID, ...(yield* createBuild(view, worker, source, asked.value, actor)) };

  // Helm applies ConfigMaps before workers, so new values for a fixed Build ID may be meant for the next one.
  const takesNewValues = !isMade && source.versioned && (build.stale || hasWork(build.status));
  if (takesNewValues && !(yield* reached((configChange?.at ?? 0) + CONFIG_SETTLES, now))) {
    const message = `Build ${buildID} takes new values after 10 s, unless its Build ID changes with them.`;
    return { buildID, problem: { reason: 'WaitingForConfig', message } };
  }
  const relocation = yield* followEndpoint(view, build, build.spec.endpoint, asked.value, true);
  if (!relocation) return { buildID };
  const { endpoint, requires, problem } = relocation;
  const made = yield* specFor(view, worker, source, endpoint, build.spec);
  return { buildID, spec: made.value, requires, problem: made.problem ?? problem };
}
