import { setFlagsFromString } from 'node:v8';
import { Command, type Option } from 'commander';
import { DEFAULT_ALLOWED_KINDS } from '../../../../libs/contracts/src/names.js';
import type { ControllerOptions } from '../../../controller/src/runtime/options.js';
import * as flags from '../flags.js';
import { serve } from '../serve.js';

const { flag, toggle } = flags;

export const allowedKinds = (): Option =>
  flag(
    '--allowed-kinds <kinds>',
    'what templates may render: Kind or Kind.group, separated by commas',
    'ALLOWED_KINDS',
  )
    .argParser(
      flags.listOf(/^[A-Za-z][A-Za-z0-9]*(\.[a-z0-9.-]*)?$/, 'entries of the form Kind or Kind.group'),
    )
    .default(DEFAULT_ALLOWED_KINDS, DEFAULT_ALLOWED_KINDS.join(','));

export const stripTemporalPrefix = (): Option =>
  toggle('--wrt-hpa-match-labels-strip-temporal-prefix', 'metric labels and tokens lose temporal_');

export const baseNames = (): Option[] => [
  flag('--base-pod-template-name <name>', 'the PodTemplate under every new build').default(
    'base-pod-template',
  ),
  flag('--base-service-template-name <name>', 'the ServiceTemplate under spec.service').default(
    'base-service-template',
  ),
];

function bindAddress(name: string, serves: string, port: number): Option {
  return flag(`${name} <address>`, `serves ${serves}; 0 turns it off`)
    .argParser((text) => text !== '0' && flags.address(text))
    .default({ port }, `:${port}`);
}

function options(): Option[] {
  return [
    flags.databaseUrl(),
    flags.redisUrl(),
    flags.kubeconfig(),
    flags.mode(),
    flag('--namespace <name>', "the controller's own namespace", 'POD_NAMESPACE').default('slipway-system'),
    flag('--watch-namespaces <names>', 'separated by commas; all by default', 'WATCH_NAMESPACES').argParser(
      flags.listOf(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/, 'names of namespaces'),
    ),
    allowedKinds(),
    flag(
      '--controller-identity <identity>',
      "in Temporal; by default slipway/<namespace>/<that namespace's UID>",
      'CONTROLLER_IDENTITY',
    ),
    flag('--take-over-identity <glob>', 'another manager in Temporal that may be replaced; repeatable')
      .argParser(flags.listOf(/[^*?]/, 'a pattern with more in it than wildcards'))
      .default([], 'none'),
    flag('--official-namespace <name>', "where the official controller's Lease is looked for").default(
      'temporal-system',
    ),
    flag('--status-source <source>', "where a companion reads builds' statuses")
      .choices(['temporal', 'kubernetes'])
      .default('temporal'),
    flag(
      '--max-versions <count>',
      'old builds that cannot be deleted yet, at which a new build waits',
      'CONTROLLER_MAX_DEPLOYMENT_VERSIONS_INELIGIBLE_FOR_DELETION',
    )
      .argParser(flags.positiveInteger)
      .default(75),
    ...baseNames(),
    toggle('--skip-template-creation', 'never create a missing base template'),
    flag('--template-wait-timeout <duration>', 'how long to wait at start for missing base templates')
      .argParser(flags.duration)
      .default(0, '0s'),
    flag(
      '--temporal-poll-interval <duration>',
      'how often each Temporal namespace is checked for routing changes',
    )
      .argParser(flags.interval)
      .default(1000, '1s'),
    flag('--temporal-resync-interval <duration>', 'how often a worker with a Draining build is described')
      .argParser(flags.interval)
      .default(30_000, '30s'),
    flag('--wake-poll-interval <duration>', 'how often each sleeping build is checked for tasks')
      .argParser(flags.interval)
      .default(5000, '5s'),
    flags.prometheusUrl(),
    stripTemporalPrefix(),
    bindAddress('--metrics-bind-address', '/metrics', 8080),
    bindAddress('--health-probe-bind-address', '/healthz and /readyz', 8081),
    toggle('--leader-elect', 'accepted; election is always on'),
    flags.logLevel(),
  ];
}

/**
 * On a large node, V8 lets the old generation grow to four times what is live, and the young one to 48 MB.
 * Loading the controller would already raise both limits, so this comes first.
 */
function keepHeapSmall(): void {
  setFlagsFromString('--heap-growing-percent=20');
  setFlagsFromString('--semi-space-growth-factor=1');
}

export function controllerCommand(): Command {
  const command = new Command('controller').description('Run the controller.');
  for (const option of options()) command.addOption(option);
  return command.action(async (given: ControllerOptions) => {
    if (given.statusSource === 'kubernetes' && given.mode !== 'companion') {
      throw new flags.UsageError('--status-source kubernetes needs --mode companion');
    }
    keepHeapSmall();
    await serve(async () => (await import('../../../controller/src/index.js')).startController(given));
  });
}
