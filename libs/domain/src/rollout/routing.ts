import { type DeploymentDescription, parseDuration, type Routing, type Step } from '#contracts';
import { HOUR } from '../data/time.js';

export type RoutingStep =
  | { move: 'promote'; why: string }
  | { move: 'ramp'; percentage: number; why: string }
  | { move: 'clear-ramp'; why: string }
  | { move: 'pause'; until: number };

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

/** One step at a time, each timed from when Temporal began it: a controller that was away skips none. */
export function nextStep(
  steps: readonly Step[],
  routing: Routing,
  buildID: string,
  now: number,
): RoutingStep {
  const percentage = routing.ramping === buildID ? routing.percentage : 0;
  const reached = steps.findLastIndex((step) => step.rampPercentage <= percentage);
  const since = Math.max(routing.rampingChangedAt ?? 0, routing.percentageChangedAt ?? 0);
  const until = since + (parseDuration(steps[reached]?.pauseDuration ?? '0') ?? 0);
  if (reached >= 0 && now < until) return { move: 'pause', until };
  const next = steps[reached + 1];
  if (!next) return { move: 'promote', why: 'it has held every step of its ramp' };
  return { move: 'ramp', percentage: next.rampPercentage, why: `step ${reached + 2} of ${steps.length}` };
}
