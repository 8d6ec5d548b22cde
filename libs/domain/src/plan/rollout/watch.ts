import { millisOf } from '#contracts';
import { brakeOf, isAborted, isStopped } from '../../model/brake.js';
import type { Evidence } from '../../model/evidence.js';
import { reached, record, type Stage, type View } from '../../model/stage.js';
import { routedAt } from '../../observe/routing.js';
import { analyse, describeFailures } from '../analysis/analyse.js';
import type { Rolling } from './routing.js';
import { predecessorOf } from './succession.js';

/** A build that the spec has left during its watch still takes the work, so the watch runs its time. Gives its evidence. */
export function* watchLeftBuild(
  view: View,
  { rollout, endpoint, described }: Rolling,
): Stage<Evidence | undefined> {
  const { state, now } = view;
  const { analysis, onFailure } = rollout;
  const { current: buildID, currentChangedAt = 0 } = described.routing;
  if (!analysis || buildID === null || buildID !== state.leftInWatch || buildID === state.target)
    return undefined;
  const forgivenAt = brakeOf(state, buildID)?.forgivenAt ?? 0;
  const since = Math.max(currentChangedAt, forgivenAt);
  const baseline = predecessorOf(state, described);
  if (
    !baseline ||
    isAborted(state, buildID) ||
    (yield* reached(since + millisOf(analysis.afterPromotion), now))
  )
    return undefined;

  const trial = { since, baseline, hasJustBegun: false, forgives: forgivenAt > 0 };
  const { checks, evidence } = yield* analyse(view, analysis, {
    buildID,
    endpoint,
    since,
    trial,
    dueAt: Infinity,
  });
  const message = describeFailures(checks);
  const pauses = onFailure === 'Pause';
  if (message && !(pauses && isStopped(state, buildID))) {
    const stop = { reason: 'CheckFailed', message, checks, routedAt: routedAt(described.routing) } as const;
    yield record(pauses ? 'RolloutPaused' : 'RolloutAborted', stop, { buildID });
  }
  return evidence;
}
