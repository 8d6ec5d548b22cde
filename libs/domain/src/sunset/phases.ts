import { Annotations, stringAt } from '#contracts';
import { lastWriter } from '../data/managed-fields.js';
import { forgetBuild } from '../decide/facts.js';
import type { Pass } from '../decide/pass.js';
import { type Build, effectiveStatus, hasWork, isRouted } from '../state/state.js';
import { annotationOf, replicasOf } from '../versions/live.js';
import type { WorkerBasics } from '../versions/worker.js';
import { confirmIdle } from './idle.js';
import { COMPANION_LEAD, scaleDownAt } from './schedule.js';

/** The worker routes to it or asks for it, so it is no old build. */
function isInUse({ state, seen }: Pass, build: Build): boolean {
  const { buildID, status } = build;
  const reportedCurrent = stringAt(seen.worker, 'status', 'currentVersion', 'buildID');
  if (effectiveStatus(build) === null && buildID === reportedCurrent) return true;
  const routed = state.routing
    ? [state.routing.current, state.routing.ramping].includes(buildID)
    : isRouted(status);
  return buildID === state.target || routed;
}

function startSunset(pass: Pass, build: Build, delays: WorkerBasics): void {
  const { buildID } = build;
  const deployment = pass.deployment(buildID);
  const lead = pass.seen.settings.mode === 'companion' ? COMPANION_LEAD : 0;
  const due = scaleDownAt(build, delays) - lead;
  if ((deployment && !pass.reached(due)) || !confirmIdle(pass, buildID)) return;
  // `deleteDelay` runs from when the pods go, which is now unless someone has stopped them already.
  const since = build.status === 'Drained' && deployment && replicasOf(deployment) === 0 ? due : pass.now;
  const reason = !deployment
    ? 'its Deployment was deleted and it has no work'
    : build.status === 'Drained'
      ? 'it has been Drained for its scaledownDelay'
      : 'it was superseded before it took traffic';
  pass.emit('SunsetStarted', { reason, since: new Date(since).toISOString() }, { buildID });
}

/** Records which builds are on their way out. Without `delays`, the target is not known and none starts. */
export function recordPhases(pass: Pass, delays: WorkerBasics | undefined): void {
  const standalone = pass.seen.settings.mode === 'standalone';
  for (const build of pass.state.builds) {
    const { buildID, sunsetSince, abandoned } = build;
    const deployment = pass.deployment(buildID);
    const inUse = isInUse(pass, build);
    const isAnnotated = annotationOf(deployment, Annotations.abandon) === 'true';
    const needed = inUse || hasWork(effectiveStatus(build));
    const neverRan =
      effectiveStatus(build) === 'NotRegistered' &&
      !inUse &&
      !pass.state.intents.some((i) => i.buildID === buildID);

    if (abandoned ? inUse : sunsetSince !== null && needed) {
      const reason = buildID === pass.state.target ? 'it is the target again' : 'it has work again';
      pass.emit('SunsetCancelled', { reason }, { buildID });
    } else if (abandoned && deployment && !isAnnotated) {
      pass.emit(
        'SunsetCancelled',
        { reason: 'its Deployment is no longer marked as abandoned' },
        { buildID },
      );
    } else if (!deployment && (abandoned || !standalone || (neverRan && confirmIdle(pass, buildID)))) {
      forgetBuild(pass, buildID);
    } else if (standalone && deployment && isAnnotated && !abandoned && !inUse) {
      const actor = lastWriter(deployment, ['metadata', 'annotations', Annotations.abandon]);
      pass.emit('BuildAbandoned', {}, { buildID, actor });
    } else if (delays && sunsetSince === null && !needed && effectiveStatus(build) !== null) {
      startSunset(pass, build, delays);
    }
  }
}
