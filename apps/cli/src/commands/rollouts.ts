import { Command, type Option } from 'commander';
import type { CommandAction } from '#contracts';
import type { SendOptions } from '../cluster/send.js';
import type { ClusterOptions } from '../cluster/worker.js';
import { duration, flag, interval, kubeconfig } from '../flags.js';

const ACTIONS: [CommandAction, description: string][] = [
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

function actionCommand(action: CommandAction, description: string): Command {
  const options = [
    flag('--build <id>', 'the build that it is meant for; by default, the target'),
    flag('--reason <text>', 'for the history and the audit'),
    ...(action === 'Promote' ? [flag('--full', 'end all steps')] : []),
    flag('--timeout <duration>', 'how long to wait for the controller')
      .argParser(interval)
      .default(60_000, '1m'),
  ];
  return onWorker(action.toLowerCase(), description, options).action(
    async (worker: string, given: SendOptions) =>
      (await import('../cluster/send.js')).send(action, worker, given),
  );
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
  return [...ACTIONS.map((entry) => actionCommand(...entry)), waitCommand()];
}
