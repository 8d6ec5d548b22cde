import type { DomainEvent, KubeObject } from '#contracts';
import type { Snapshot } from '../model/snapshot.js';
import { describeStranded } from '../plan/finalize/stranded.js';

/** A Kubernetes Event. */
export interface Notice {
  about: KubeObject;
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

type Wording = [type: Notice['type'], reason: string, message: string];

const UNREMARKABLE = new Set([
  'WaitingForPollers',
  'WaitingForPromotion',
  'Deleting',
  'RolloutPaused',
  'RolloutAborted',
]);
const NORMAL = new Set(['RolloutComplete', 'Ramping', 'Watching', 'WaitingForApproval']);

function aboutWorker(event: DomainEvent): Wording | undefined {
  const build = `Build ${event.buildID}`;
  switch (event.type) {
    case 'BuildRecorded':
      return [
        'Normal',
        `Build${event.data.origin.replace(/^./, (letter) => letter.toUpperCase())}`,
        `${build} is ${event.data.origin}.`,
      ];
    case 'VersionStatusChanged':
      if (event.data.to === 'NotRegistered' && event.data.from === null) return undefined;
      return ['Normal', `Build${event.data.to ?? 'Removed'}`, `${build} is ${event.data.to ?? 'removed'}.`];
    case 'GateObserved':
      return [
        'Normal',
        `Gate${event.data.status}`,
        `Gate workflow ${event.data.workflowID} is ${event.data.status}.`,
      ];
    case 'RolloutAborted':
      return ['Warning', event.type, `${build} is aborted. ${event.data.message}`];
    case 'RolloutPaused':
      return [
        event.data.reason === 'Command' ? 'Normal' : 'Warning',
        event.type,
        `${build} is paused. ${event.data.message}`,
      ];
    case 'RolloutResumed':
      return ['Normal', event.type, `${build} goes on. ${event.data.message}`];
    case 'RolloutRetried':
      return ['Normal', event.type, `${build} starts again. ${event.data.message}`];
    case 'PinnedWorkFound':
      return ['Warning', event.type, `${build} has running pinned workflows and is kept as Draining.`];
    case 'SunsetStarted':
      return ['Normal', event.type, `${build} is being scaled down: ${event.data.reason}.`];
    case 'BuildSlept':
      return ['Normal', event.type, `${build} sleeps: ${event.data.reason}.`];
    case 'BuildWoke':
      return ['Normal', event.type, `${build} wakes: ${event.data.reason}.`];
    case 'DeploymentEdited':
      return ['Normal', event.type, `${build} keeps the pod template that was edited by hand.`];
    case 'DrainStarted':
      return [
        'Normal',
        event.type,
        'The worker takes no new work, and goes once its pinned workflows have ended.',
      ];
    case 'WorkflowsStranded': {
      const advice = 'With sunset.onDelete: Drain, a deletion waits for such workflows.';
      return ['Warning', event.type, `${describeStranded(event.buildID, event.data.workflows)} ${advice}`];
    }
    case 'BuildAbandoned':
      return ['Warning', event.type, `${build} is removed, with whatever is pinned to it.`];
    case 'HistoryGapDetected':
      return ['Warning', event.type, event.data.reason];
    case 'ReadinessChanged': {
      const { reason, message } = event.data;
      return UNREMARKABLE.has(reason)
        ? undefined
        : [NORMAL.has(reason) ? 'Normal' : 'Warning', reason, message];
    }
    default:
      return undefined;
  }
}

function aboutTemplate(event: DomainEvent): [name: string, wording: Wording] | undefined {
  if (event.type === 'WarningRaised')
    return [event.data.template, ['Warning', event.data.reason, event.data.message]];
  if (event.type !== 'TemplateObserved' || !event.data.problem || event.data.deleting) return undefined;
  return [event.data.name, ['Warning', event.data.problem.reason, event.data.problem.message]];
}

/** What `kubectl describe` should show of this pass. A companion says nothing on the official controller's objects. */
export function noticesOf(
  { settings, templates, ...snapshot }: Snapshot,
  events: readonly DomainEvent[],
): Notice[] {
  const worker = settings.mode === 'standalone' ? snapshot.worker : undefined;
  return events.flatMap((event) => {
    const [name, wording = aboutWorker(event)] = aboutTemplate(event) ?? [];
    const about = name === undefined ? worker : templates.find(({ facts }) => facts.name === name)?.object;
    return about && wording ? [{ about, type: wording[0], reason: wording[1], message: wording[2] }] : [];
  });
}
