import { type DeploymentDescription, parseDuration, type Routing, type Step } from '#contracts';
import { HOUR } from '../../data/time.js';
import type { Move } from '../intents/writes.js';

/** A write, with what it does to the build in words, or a pause. */
export type RoutingStep = { move: Move; what: string } | { until: number };

const ROLLBACK_WINDOW = HOUR;

/** The build stopped being current within the last hour. */
export function isRollback(
  { routing, versions }: DeploymentDescription,
  buildID: string,
  now: number,
): boolean {
  const version = versions.find((other) => other.buildID === buildID);
  const promotedAt = version?.lastCurrentAt;
  if (promotedAt === undefined || routing.current === buildID) return false;
  // Temporal does not keep that moment. Each of these came at it or after it, so the earliest is closest.
  const later = [
    version?.lastDeactivatedAt,
    routing.currentChangedAt,
    ...versions.map((other) => other.lastCurrentAt),
  ];
  const demotedAt = Math.min(...later.flatMap((at) => (at !== undefined && at > promotedAt ? [at] : [])));
  return Number.isFinite(demotedAt) && now - demotedAt <= ROLLBACK_WINDOW;
}

export function promotion(to: string, why: string): RoutingStep {
  return { move: { type: 'setCurrent', to }, what: `becomes Current: ${why}` };
}

export function stepsReached(steps: readonly Step[], routing: Routing, buildID: string): number {
  const percentage = routing.ramping === buildID ? routing.percentage : 0;
  return 1 + steps.findLastIndex((step) => step.rampPercentage <= percentage);
}

/** One step at a time, each timed from when Temporal began it: a controller that was away skips none. */
export function nextStep(
  steps: readonly Step[],
  routing: Routing,
  buildID: string,
  now: number,
): RoutingStep {
  const done = stepsReached(steps, routing, buildID);
  const since = Math.max(routing.rampingChangedAt ?? 0, routing.percentageChangedAt ?? 0);
  const until = since + (parseDuration(steps[done - 1]?.pauseDuration ?? '0') ?? 0);
  if (done > 0 && now < until) return { until };
  const percentage = steps[done]?.rampPercentage;
  if (percentage === undefined) return promotion(buildID, 'it has held every step of its ramp');
  const what = `ramps to ${percentage}%: step ${done + 1} of ${steps.length}`;
  return { move: { type: 'setRamp', to: buildID, percentage }, what };
}
