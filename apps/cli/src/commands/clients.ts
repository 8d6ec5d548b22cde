import { Command, InvalidArgumentError, type Option } from 'commander';
import { VERSION_STATUSES } from '../../../../libs/contracts/src/names.js';
import { parseAgo, parseInstant } from '../../../../libs/contracts/src/rest/time.js';
import type { AuditOptions } from '../client/audit.js';
import type { CostOptions } from '../client/cost.js';
import type { ExplainOptions } from '../client/explain.js';
import type { HistoryOptions } from '../client/history.js';
import type { PlanOptions } from '../client/plan.js';
import type { StatusOptions } from '../client/status.js';
import { flag, listOf, positiveInteger, price, UsageError } from '../flags.js';

const WORKER = 'a name, or namespace/name';

function serverUrl(text: string): string {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return text;
  // Not an InvalidArgumentError, which would repeat any password in it.
  throw new UsageError('--server must be an http:// or https:// URL without credentials');
}

function time(name: string, description: string): Option {
  return flag(`${name} <time>`, `${description}: RFC 3339, or how long ago (90m, 7d)`).argParser((text) => {
    if (parseInstant(text, 'down') !== undefined) return text;
    const at = parseAgo(text, Date.now());
    if (at !== undefined) return new Date(at).toISOString();
    throw new InvalidArgumentError('Expected a time such as 2026-01-31T02:10:00Z or a duration such as 24h.');
  });
}

const build = (): Option => flag('--build-id <id>', 'only this build');
const template = (): Option => flag('--template <name>', 'only this template');
const span = (): Option[] => [
  time('--since', 'from this time on'),
  time('--until', 'before this time'),
  flag('--limit <count>', 'only the latest so many').argParser(positiveInteger),
];

function client(
  name: string,
  description: string,
  own: Option[],
  examples: string[],
  formats: string[] = [],
): Command {
  const command = new Command(name).description(description);
  const shared = [
    flag('-n, --namespace <name>', 'by default, every namespace that you may see'),
    flag('-A, --all-namespaces', 'ignore -n and its variable'),
    flag('-o, --output <format>', 'how to print')
      .choices(['table', 'json', 'yaml', ...formats])
      .default('table'),
    flag('--server <url>', "Slipway's API").argParser(serverUrl).default('http://127.0.0.1:3000'),
    flag('--token <token>', 'a Kubernetes bearer token'),
  ];
  for (const option of [...own, ...shared]) command.addOption(option);
  command.hook('preAction', () => {
    if (command.getOptionValue('allNamespaces')) command.setOptionValue('namespace', undefined);
  });
  return command.addHelpText(
    'after',
    `\nExamples:\n${examples.map((e) => `  slipway ${name} ${e}`).join('\n')}`,
  );
}

function statusCommand(): Command {
  const options = [
    time('--at', 'as at a past time'),
    flag('-w, --watch', 'print again at each change').conflicts('at'),
  ];
  const examples = ['-n shop --watch', 'orders --at 2026-01-31T02:10:00Z'];
  return client('status', "List workers, or show one worker's builds and copies.", options, examples)
    .argument('[worker]', WORKER)
    .action(async (worker: string | undefined, given: StatusOptions) =>
      (await import('../client/status.js')).status(worker, given),
    );
}

function historyCommand(): Command {
  const options = [build(), flag('--type <type>', 'only events of this type'), ...span()];
  return client('history', "Show a worker's events.", options, [
    'orders --type VersionStatusChanged --since 24h',
  ])
    .argument('<worker>', WORKER)
    .action(async (worker: string, given: HistoryOptions) =>
      (await import('../client/history.js')).history(worker, given),
    );
}

function explainCommand(): Command {
  const options = [build(), template(), time('--at', 'as at a past time')];
  return client(
    'explain',
    'Say what a worker waits for, and why each template applies to each build.',
    options,
    ['orders --template budget'],
  )
    .argument('<worker>', WORKER)
    .action(async (worker: string, given: ExplainOptions) =>
      (await import('../client/explain.js')).explain(worker, given),
    );
}

function auditCommand(): Command {
  const options = [
    flag('--worker <name>', 'the same as the argument'),
    build(),
    template(),
    flag('--kind <kind>', 'only writes to this kind of object'),
    flag('--name <name>', 'only writes to the object of this name'),
    flag('--action <action>', 'only this action').choices([
      'apply',
      'delete',
      'scale',
      'route',
      'gate',
      'command',
      'move',
    ]),
    flag('--outcome <outcome>', 'only this outcome').choices([
      'pending',
      'succeeded',
      'failed',
      'superseded',
    ]),
    ...span(),
    flag('--diff', 'show the fields that each write changed'),
  ];
  const examples = ['orders --kind HorizontalPodAutoscaler --action delete', '--since 7d -o csv > audit.csv'];
  return client('audit', 'Show what Slipway wrote, why, and who caused it.', options, examples, [
    'csv',
    'ndjson',
  ])
    .argument('[worker]', WORKER)
    .action(async (worker: string | undefined, given: AuditOptions) =>
      (await import('../client/audit.js')).audit(worker ?? given.worker, given),
    );
}

function planCommand(): Command {
  const statuses = VERSION_STATUSES.join('|');
  const options = [
    flag('-f, --filename <file>', 'manifests of templates, or - for standard input; repeatable').argParser(
      (file, before?: string[]) => [...(before ?? []), file],
    ),
    flag('--status <build=status>', 'suppose that a build has this status; repeatable').argParser(
      listOf(new RegExp(`^.+=(${statuses})$`), `<Build ID>=<${statuses}>`),
    ),
    flag('--diff', 'show the fields that would change'),
  ];
  const examples = ['-f budget.yaml --diff', 'orders --status v1-5f3a9c1e=Draining'];
  return client('plan', 'Show what would follow from other templates or statuses.', options, examples)
    .argument('[worker]', `${WORKER}; by default, the one that the templates name`)
    .action(async (worker: string | undefined, given: PlanOptions) =>
      (await import('../client/plan.js')).plan(worker, given),
    );
}

function costCommand(): Command {
  const options = [
    time('--since', 'from this time on'),
    time('--until', 'before this time'),
    flag('--cpu-price <price>', 'of one core for an hour').argParser(price),
    flag('--memory-price <price>', 'of one GiB for an hour').argParser(price),
  ];
  const examples = ['-n shop --since 30d --cpu-price 0.04 --memory-price 0.005'];
  return client(
    'cost',
    "Show what each build's pods have requested, and the share of old builds.",
    options,
    examples,
  )
    .argument('[worker]', WORKER)
    .action(async (worker: string | undefined, given: CostOptions) =>
      (await import('../client/cost.js')).cost(worker, given),
    );
}

export function clientCommands(): Command[] {
  return [statusCommand(), historyCommand(), explainCommand(), auditCommand(), planCommand(), costCommand()];
}
