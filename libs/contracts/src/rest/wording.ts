import type { Change } from '../events/action.js';
import type { Fact } from '../events/events.js';
import type { Actor } from '../events/facts.js';
import type { CommandFacts } from '../events/rollout.js';
import type { CheckResult } from '../resources/analysis.js';
import type { EventView } from './responses.js';

// How the command line and the dashboard put the API's answers into words.

const UNITS: [suffix: string, seconds: number][] = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
];

/** As kubectl does: the largest unit, and the next one while the first is small. */
export function age(since: string, now: number): string {
  const seconds = Math.max(Math.floor((now - Date.parse(since)) / 1000), 0);
  const index = UNITS.findIndex(([, size]) => seconds >= size);
  const [suffix, size] = UNITS[index] ?? ['s', 1];
  const [nextSuffix, nextSize] = UNITS[index + 1] ?? ['', Infinity];
  const [whole, rest] = [Math.floor(seconds / size), Math.floor((seconds % size) / nextSize)];
  return `${whole}${suffix}${whole < 10 && rest > 0 ? `${rest}${nextSuffix}` : ''}`;
}

/** `null` where the source itself acted. Kubernetes only passes on what others write, so there it is someone unknown. */
export function actorName({ source, name }: Actor): string | null {
  return name || (source === 'kubernetes' ? 'unknown' : null);
}

export function describeActor(actor: Actor): string {
  const name = actorName(actor);
  return name ? `${name} (${actor.source})` : actor.source;
}

export function describeValue(value: Change['from']): string {
  return value === null || value === undefined ? '(none)' : JSON.stringify(value);
}

/** Short enough for a column: the checks that fail, or else how many pass. */
export function describeChecks(checks: readonly CheckResult[]): string | undefined {
  const named = (result: CheckResult['result']): string[] =>
    checks.flatMap((check) => (check.result === result ? check.name : []));
  if (named('Failing').length > 0) return `${named('Failing').join(', ')} failing`;
  return checks.length > 0 ? `${named('Passing').length}/${checks.length} passing` : undefined;
}

export function describeCommand({ action, full, reason }: CommandFacts): string {
  return `${action}${full ? ' in full' : ''}${reason ? `: ${reason}` : ''}`;
}

function describeFact({ type, data }: Fact): string {
  switch (type) {
    case 'VersionStatusChanged':
    case 'TargetChanged':
      return `${data.from ?? '(none)'} -> ${data.to ?? '(removed)'}`;
    case 'RoutingChanged':
      return `current ${data.current ?? '(none)'}${data.ramping ? `, ${data.percentage}% to ${data.ramping}` : ''}`;
    case 'RolloutChanged':
      return data.step === null ? data.phase : `${data.phase}, step ${data.step}`;
    case 'ChecksJudged':
      return data.checks.map(({ name, result }) => `${name} ${result}`).join(', ');
    case 'RolloutPaused':
    case 'RolloutAborted':
    case 'RolloutResumed':
    case 'RolloutRetried':
      return data.message;
    case 'BrakeFound':
      return `${data.state}: ${data.message}`;
    case 'PromotionRequested':
      return data.full ? 'all steps' : 'the present step';
    case 'CommandHandled':
      return `${describeCommand(data)} (${data.phase}: ${data.message})`;
    case 'MoveStarted':
      return `to ${data.to}${data.query ? `, where ${data.query}` : ''}${data.dryRun ? ' (dry run)' : ''}`;
    case 'WorkflowsMoved':
      return `${data.moved} moved, ${data.failures.length} failed`;
    case 'WorkflowsStranded':
      return `${data.workflows ?? 'an unknown number'} left behind`;
    case 'DeploymentEdited':
      return `${data.deployment}${data.diff.length > 0 ? `: ${data.diff.map(({ path }) => path).join(', ')}` : ''}`;
    case 'StandbyChanged':
      return data.standby ? 'kept at strength' : 'no longer kept at strength';
    case 'ReplicasObserved':
      return `${data.deployment} ${data.raised ? 'was raised to' : 'has'} ${data.replicas}`;
    case 'WorkerObserved':
      return `generation ${data.generation}`;
    case 'ReadinessChanged':
      return `${data.ready ? 'ready' : 'not ready'}: ${data.reason}`;
    case 'BuildRecorded':
      return `${data.origin} as ${data.recipe.deploymentName}`;
    case 'TemplateObserved': {
      const standing = data.deleting
        ? 'being deleted'
        : (data.problem?.reason ?? `generation ${data.generation}`);
      return `${data.name}: ${standing}`;
    }
    case 'TemplateRemoved':
      return data.name;
    case 'ConfigRecorded':
      return data.template;
    case 'WarningRaised':
    case 'WarningCleared':
      return `${data.template}: ${data.reason}`;
    case 'DriftDetected':
      return `${data.resource.kind}/${data.resource.name} was ${data.change}`;
    case 'CopyGone':
      return `${data.resource.kind}/${data.resource.name}`;
    case 'PinnedWorkFound':
      return `${data.workflows} running`;
    case 'GateObserved':
      return `${data.workflowID}: ${data.status}`;
    case 'ActionIntended':
      return `${data.operation.type} ${data.resource.kind}/${data.resource.name}: ${data.reason}`;
    case 'ActionSucceeded':
      return `#${data.intent}`;
    case 'ActionFailed':
      return `#${data.intent}: ${data.failure.message}`;
    case 'ActionSuperseded':
      return `#${data.intent}: ${data.reason}`;
    default:
      return 'reason' in data ? data.reason : '';
  }
}

/** One line, which is empty where the type says it all or is not known. */
export function describeEvent(event: EventView): string {
  return event.unreadable ?? describeFact(event as unknown as Fact);
}
