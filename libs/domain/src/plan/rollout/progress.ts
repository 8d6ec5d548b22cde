import { millisOf, type RolloutFacts, type Routing, type Step } from '#contracts';
import { runsOutAt } from '../../data/spells.js';
import { brakeOf, isAborted } from '../../model/brake.js';
import { record, type Stage, type View } from '../../model/stage.js';
import type { WorkerState } from '../../model/state.js';
import type { Rolling } from './routing.js';
import { predecessorOf } from './succession.js';

// Where a rollout stands, and its clocks. Each runs from Temporal's own time, so a controller that was away skips no step.

export function stepsOf({ rollout }: Rolling): Step[] {
  return rollout.strategy === 'Progressive' ? (rollout.steps ?? []) : [];
}

export function stepBeganAt({ rampingChangedAt = 0, percentageChangedAt = 0 }: Routing): number {
  return Math.max(rampingChangedAt, percentageChangedAt);
}

export function presentStep({ rollout }: WorkerState, rolling: Rolling): Step | undefined {
  return stepsOf(rolling)[(rollout?.step ?? 0) - 1];
}

export function stepEndsAt(state: WorkerState, rolling: Rolling): number {
  const step = presentStep(state, rolling);
  if (!step) return Infinity;
  return runsOutAt(
    stepBeganAt(rolling.described.routing),
    millisOf(step.pauseDuration),
    state.rollout?.pauses ?? [],
  );
}

export function watchBeganAt(state: WorkerState, { described }: Rolling): number {
  return Math.max(described.routing.currentChangedAt ?? 0, brakeOf(state, state.target)?.forgivenAt ?? 0);
}

export function watchEndsAt(state: WorkerState, rolling: Rolling): number {
  const duration = millisOf(rolling.rollout.analysis?.afterPromotion ?? '0');
  return duration === 0 ? 0 : runsOutAt(watchBeganAt(state, rolling), duration, state.rollout?.pauses ?? []);
}

/** The ramp is left from before a Retry. */
export function isSpentRamp(state: WorkerState, { ramping, rampingChangedAt = Infinity }: Routing): boolean {
  return rampingChangedAt <= (brakeOf(state, ramping)?.retriedAfter ?? -1);
}

function isToBeWatched({ state, now }: View, rolling: Rolling): boolean {
  const hasWayBack = predecessorOf(state, rolling.described) !== undefined;
  return now < watchEndsAt(state, rolling) && hasWayBack && !isAborted(state, state.target);
}

function rampFacts(state: WorkerState, rolling: Rolling): RolloutFacts {
  const { routing } = rolling.described;
  if (routing.ramping !== state.target || isSpentRamp(state, routing))
    return { phase: 'Waiting', step: null };
  const step =
    1 + stepsOf(rolling).findLastIndex(({ rampPercentage }) => rampPercentage <= routing.percentage);
  return { phase: 'Ramping', step: step || null };
}

/** Keeps the recorded phase and step in line with the routing. */
export function* recordProgress(view: View, rolling: Rolling): Stage {
  const { state } = view;
  const { target: buildID, rollout: known } = state;
  if (buildID === null || !known || known.phase === 'Watching') return;
  if (known.phase !== 'Complete') {
    const facts = rampFacts(state, rolling);
    if (facts.phase !== known.phase || facts.step !== known.step)
      yield record('RolloutChanged', facts, { buildID });
  } else if (!known.wasWatched && isToBeWatched(view, rolling)) {
    yield record('RolloutChanged', { phase: 'Watching', step: null }, { buildID });
  } else if (brakeOf(state, buildID)?.state === 'Paused') {
    yield record(
      'RolloutResumed',
      { message: 'The build is Current, so there is nothing left to hold.' },
      { buildID },
    );
  }
}
