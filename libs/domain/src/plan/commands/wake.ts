import { isTerminating } from '#contracts';
import { kubeTime } from '../../data/time.js';
import { isWanted } from '../../model/brake.js';
import { replicasOf } from '../../model/deployment.js';
import { HELD_FOR } from '../../model/hold.js';
import { eachDeployment, type Stage, type View } from '../../model/stage.js';
import { type Build, hasWork, isRouted, trueStatus } from '../../model/state.js';
import { waking } from '../sleep/sleep.js';
import { done, rejected, type Request, type Ruling, saidBy } from './ruling.js';

export function* wake(view: View, request: Request, build: Build): Stage<Ruling> {
  const { buildID } = build;
  if (isWanted(view.state, buildID) || isRouted(build.status)) {
    return eachDeployment(view, buildID, (live) => replicasOf(live) > 0)
      ? done(`Build ${buildID} is in use, and has its pods.`)
      : rejected(`Build ${buildID} is in use, so the worker's spec or its autoscaler sets its replicas.`);
  }
  // A build that has work gets its Deployment back.
  const isThere = hasWork(trueStatus(build)) || eachDeployment(view, buildID, (live) => !isTerminating(live));
  if (build.abandoned || !isThere) return rejected(`Build ${buildID} is being removed.`);
  const until = view.now + HELD_FOR;
  yield waking(buildID, saidBy(request).replace(/^R(.*)\.$/s, 'r$1'), { actor: request.actor, until });
  return done(`Build ${buildID} is awake until ${kubeTime(until)} at least.`);
}
