import { Command, type Option } from 'commander';
import type { CommandAction, RolloutAction } from '#contracts';
import type { SendOptions } from '../cluster/send.js';
import type { ClusterOptions } from '../cluster/worker.js';
import { duration, flag, interval, kubeconfig, positiveInteger } from '../flags.js';

const ACTIONS: [RolloutAction, description: string][] = [
  ['Pause', "Hold a rollout's step and its clock. Checks still run."],
  ['Resume', 'Let a paused rollout go on.'],
  ['Promote', 'End the present step. Under Manual, make the build Current.'],
  ['Abort', 'Take new work away from a build, until it is retried.'],
  ['Retry', 'Start an aborted or gate-failed build again from its first step.'],
];

function onWorker(name: string, description: string, own: Option[]): Command {
  const command = new Command(name)
    .description(description)
    .argument('<worker>', 'a name, or namespace/name');
  const shared = [
    flag('-n, --namespace <name>', "by default, that of the kubeconfig's context"),
    kubeconfig(),
  ];
  for (const option of [...own, ...shared]) command.addOption(option);
  return command;
}

function sender(
  name: string,
  action: CommandAction,
  description: string,
  own: Option[],
  minutes = 1,
): Command {
  const options = [
    ...own,
    flag('--reason <text>', 'for the history and the audit'),
    flag('--timeout <duration>', 'how long to wait for the controller')
      .argParser(interval)
      .default(minutes * 60_000, `${minutes}m`),
  ];
  return onWorker(name, description, options).action(async (worker: string, given: SendOptions) =>
    (await import('../cluster/send.js')).send(action, worker, given),
  );
}

function actionCommand(action: RolloutAction, description: string): Command {
  return sender(action.toLowerCase(), action, description, [
    flag('--build <id>', 'the build that it is meant for; by default, the target'),
    ...(action === 'Promote' ? [flag('--full', 'end all steps')] : []),
  ]);
}

function wakeCommand(): Command {
  return sender('wake', 'Wake', 'Start a sleeping or scaled-down build for at least 10 minutes.', [
    flag('--build <id>', 'the build to start').makeOptionMandatory(),
  ]);
}

function moveCommand(): Command {
  const options = [
    flag('--build <id>', 'the build whose workflows are moved').makeOptionMandatory(),
    flag('--to <id>', 'the build that gets them; by default, the Current one'),
    flag('--query <filter>', 'only those that this visibility filter selects'),
    flag('--limit <count>', 'at most so many, the latest to start first').argParser(positiveInteger),
    flag('--dry-run', 'count them, and move none'),
  ];
  const description =
    "Pin a build's running workflows to another, whose code must be able to replay their histories.";
  return sender('move', 'MoveWorkflows', description, options, 30);
}

function waitCommand(): Command {
  const timeout = flag('--timeout <duration>', 'how long to wait')
    .argParser(duration)
    .default(30 * 60_000, '30m');
  return onWorker('wait', 'Follow a rollout: exit 0 once it is complete, and 1 if it stops.', [
    timeout,
  ]).action(async (worker: string, given: ClusterOptions) =>
    (await import('../cluster/wait.js')).wait(worker, given),
  );
}

/** These talk to Kubernetes, and need no API. */
export function rolloutCommands(): Command[] {
  return [...ACTIONS.map((entry) => actionCommand(...entry)), waitCommand(), wakeCommand(), moveCommand()];
}
