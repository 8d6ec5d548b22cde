import { type KubeObject, objectAt } from '#contracts';
import { isWanted } from '../model/brake.js';
import { podCount, replicasOf } from '../model/deployment.js';
import type { BuildFigures } from '../model/figures.js';
import { heldUntil } from '../model/hold.js';
import { podRequest } from '../model/requests.js';
import { deploymentsOf, type Stage, type View } from '../model/stage.js';
import { type Build, hasWork, trueStatus } from '../model/state.js';
import { readWorkerBasics, sleepAfterOf } from '../model/worker.js';
import { pinnedWorkOf } from '../observe/census.js';
import { abortOfTarget, deleteAt, NO_DELAYS, scaleDownAt } from '../plan/sunset/schedule.js';

function podsOf(deployments: readonly KubeObject[]): Pick<BuildFigures, 'replicas' | 'load'> {
  if (deployments.length === 0) return {};
  const total = (of: (live: KubeObject) => number): number =>
    deployments.reduce((sum, live) => sum + of(live), 0);
  const requested = (resource: 'cpu' | 'memory'): number =>
    total((live) => podCount(live, 'replicas') * podRequest(objectAt(live, 'spec', 'template'), resource));
  return {
    replicas: { desired: total(replicasOf), ready: total((live) => podCount(live, 'readyReplicas')) },
    load: {
      pods: total((live) => podCount(live, 'replicas')),
      cpu: requested('cpu'),
      memory: requested('memory'),
    },
  };
}

function scheduleOf({ state, worker }: View, build: Build): Pick<BuildFigures, 'scaleDownAt' | 'deleteAt'> {
  const delays = state.drain ? NO_DELAYS : worker && readWorkerBasics(worker).value;
  const status = trueStatus(build);
  if (!delays || status === null || hasWork(status) || isWanted(state, build.buildID)) return {};
  const since = build.sunsetSince ?? scaleDownAt(build, delays, abortOfTarget(state, build));
  if (since === 0) return {};
  const held = heldUntil(build);
  // An aborted target keeps its Deployment.
  const isKept = build.buildID === state.target;
  return {
    scaleDownAt: Math.max(since, held),
    deleteAt: isKept ? undefined : Math.max(deleteAt(build, since, delays), held),
  };
}

export function* takeFigures(view: View): Stage<BuildFigures[]> {
  const { state, worker, settings } = view;
  const sleeps = settings.mode === 'standalone' && sleepAfterOf(worker);
  const figures: BuildFigures[] = [];
  for (const build of state.builds) {
    const { buildID, asleep } = build;
    const [status, pods] = [trueStatus(build), podsOf(deploymentsOf(view, buildID))];
    const isWaking = sleeps && status === 'Draining' && !pods.replicas?.ready;
    figures.push({
      buildID,
      status,
      ...pods,
      pinned: yield* pinnedWorkOf(view, build),
      sleep: asleep ? 'asleep' : isWaking ? 'waking' : undefined,
      ...scheduleOf(view, build),
    });
  }
  return figures;
}
