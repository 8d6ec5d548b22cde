import { Annotations, type KubeObject, stringAt } from '#contracts';
import { isAborted } from '../../model/brake.js';
import { annotationOf } from '../../model/deployment.js';
import { lastWriter } from '../../model/managed-fields.js';
import { deploymentsOf, reached, record, type Stage, type View } from '../../model/stage.js';
import { type Build, effectiveStatus, hasWork, isRouted } from '../../model/state.js';
import { confirmIdle, type Verdicts } from '../../observe/idle.js';
import { forgetBuild } from '../../observe/worker.js';
import { isDeletable, isOnlyRecorded } from '../build/create.js';
import { abortOfTarget, COMPANION_LEAD, type Delays, scaleDownAt } from './schedule.js';

function takesNewWork({ state, worker }: View, build: Build): boolean {
  const { buildID, status } = build;
  const reportedCurrent = stringAt(worker, 'status', 'currentVersion', 'buildID');
  if (effectiveStatus(build) === null && buildID === reportedCurrent) return true;
  return state.routing ? [state.routing.current, state.routing.ramping].includes(buildID) : isRouted(status);
}

function* startSunset(view: View, verdicts: Verdicts, build: Build, delays: Delays): Stage {
  const live = deploymentsOf(view, build.buildID);
  const lead = view.settings.mode === 'companion' ? COMPANION_LEAD : 0;
  const abortedAt = abortOfTarget(view.state, build);
  const due = scaleDownAt(build, delays, abortedAt) - lead;
  if (live.length > 0 && !(yield* reached(due, view.now))) return;
  if (!(yield* confirmIdle(view, verdicts, build, due))) return;
  // `deleteDelay` runs from when the pods go, which is now unless someone has stopped them already.
  const since = live.length > 0 && isDeletable(view, build) ? due : view.now;
  const reason =
    live.length === 0
      ? 'its Deployment was deleted and it has no work'
      : abortedAt !== undefined
        ? 'it was aborted, and has had no work for its scaledownDelay'
        : build.status === 'Drained'
          ? 'it has been Drained for its scaledownDelay'
          : 'it was superseded before it took traffic';
  yield record('SunsetStarted', { reason, since: new Date(since).toISOString() }, { buildID: build.buildID });
}

export function isAbandoning(deployment: KubeObject): boolean {
  return annotationOf(deployment, Annotations.abandon) === 'true';
}

/** Records which builds are on their way out. Without `delays`, the target is not known and none starts. */
export function* recordPhases(view: View, verdicts: Verdicts, delays: Delays | undefined): Stage {
  const { state, settings } = view;
  const standalone = settings.mode === 'standalone';
  for (const build of state.builds) {
    const { buildID, sunsetSince, abandoned } = build;
    if (verdicts.get(buildID) === 'awaited') continue;
    const isLive = view.live.has(buildID);
    const annotated = deploymentsOf(view, buildID).find(isAbandoning);
    const [isTarget, routed] = [buildID === state.target, takesNewWork(view, build)];
    const inUse = isTarget || routed;
    // An aborted target loses its pods like an old build. It keeps its Deployment, which bears the mark of the abort.
    const mayRest = !isTarget || (isLive && isAborted(state, buildID));
    const needed = routed || !mayRest || hasWork(effectiveStatus(build));
    const neverRan =
      isOnlyRecorded(view, build) && !needed && !state.intents.some((i) => i.buildID === buildID);

    if (abandoned ? inUse : sunsetSince !== null && needed) {
      const reason = build.standby
        ? 'routing may return to it'
        : mayRest
          ? 'it has work again'
          : 'it is the target again';
      yield record('SunsetCancelled', { reason }, { buildID, actor: build.cause.actor });
    } else if (abandoned && isLive && !annotated) {
      yield record(
        'SunsetCancelled',
        { reason: 'its Deployment is no longer marked as abandoned' },
        { buildID },
      );
    } else if (
      !isLive &&
      (abandoned || !standalone || (neverRan && (yield* confirmIdle(view, verdicts, build))))
    ) {
      yield* forgetBuild(view, build);
    } else if (standalone && annotated && !abandoned && !inUse) {
      const actor = lastWriter(annotated, ['metadata', 'annotations', Annotations.abandon]);
      yield record('BuildAbandoned', {}, { buildID, actor });
    } else if (delays && sunsetSince === null && !needed && effectiveStatus(build) !== null) {
      yield* startSunset(view, verdicts, build, delays);
    }
  }
}
