import { readFile } from 'node:fs/promises';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { Command, Option } from 'commander';
import { positiveInteger } from '../apps/cli/src/flags.js';
import * as local from '../tools/local-stack/index.js';
import { type FleetOptions, FleetRun } from './fleet-run.js';
import { runHistory } from './history-run.js';
import { result } from './report.js';
import { SleepRun } from './sleep-run.js';

/** The local stack shortens these for tests. They decide what a poller costs, and how soon a change can be read. */
const SERVER_DEFAULTS = { 'matching.PollerHistoryTTL': '5m', 'history.workflowIdReuseMinimalInterval': '1s' };
/** At the local stack's 1 s, the server would do little but check 200 Draining versions. */
const DRAINAGE_DEFAULT = { 'matching.wv.VersionDrainageStatusRefreshInterval': '3m' };

const options = new Command('npm run bench --')
  .option('--workers <count>', 'with 3 builds and 3 templates each, 100 to a namespace', positiveInteger, 100)
  .option('--samples <count>', 'of each reaction time', positiveInteger, 40)
  .option('--rest-seconds <seconds>', 'how long to watch the fleet at rest; 0 leaves that out', Number, 240)
  .option(
    '--controller <command>',
    'the controller to measure',
    `"${process.execPath}" "${local.cliPath()}" controller`,
  )
  .option('--crds <file>', "that controller's CRDs, if they are not Slipway's")
  .option('--temporal-config <json>', "laid over the Temporal server's dynamic config", '{}')
  .addOption(
    new Option('--only <part>', 'by default, fleet and history').choices(['fleet', 'history', 'sleep']),
  )
  .parse()
  .opts<FleetOptions & { crds?: string; temporalConfig: string; only?: string }>();

const stack = await local.startStack({
  crds: options.crds ? await readFile(options.crds, 'utf8') : await local.slipwayCrds(),
  temporal: {
    dynamicConfig: {
      ...SERVER_DEFAULTS,
      ...(options.only === 'sleep' && DRAINAGE_DEFAULT),
      ...(JSON.parse(options.temporalConfig) as object),
    },
  },
});
try {
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${(totalmem() / 2 ** 30).toFixed(0)} GiB, Node ${process.version}`;
  result('Measure', hardware);
  result('---', '---');
  const parts = options.only ? [options.only] : ['fleet', 'history'];
  if (parts.includes('fleet')) await new FleetRun(stack, options).run();
  if (parts.includes('history')) await runHistory(stack);
  if (parts.includes('sleep')) await new SleepRun(stack, options).run();
} finally {
  await stack.stop();
}
process.exit();
