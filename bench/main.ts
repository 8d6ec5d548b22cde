import { readFile } from 'node:fs/promises';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { Command, Option } from 'commander';
import { positiveInteger } from '../apps/cli/src/flags.js';
import * as local from '../tools/local-stack/index.js';
import { type FleetOptions, FleetRun } from './fleet-run.js';
import { runHistory } from './history-run.js';
import { result } from './report.js';

/** The local stack shortens these for tests. They decide what a poller costs, and how soon a change can be read. */
const SERVER_DEFAULTS = { 'matching.PollerHistoryTTL': '5m', 'history.workflowIdReuseMinimalInterval': '1s' };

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
  .addOption(new Option('--only <part>').choices(['fleet', 'history']))
  .parse()
  .opts<FleetOptions & { crds?: string; temporalConfig: string; only?: string }>();

const stack = await local.startStack({
  crds: options.crds ? await readFile(options.crds, 'utf8') : await local.slipwayCrds(),
  temporal: { dynamicConfig: { ...SERVER_DEFAULTS, ...(JSON.parse(options.temporalConfig) as object) } },
});
try {
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model}, ${(totalmem() / 2 ** 30).toFixed(0)} GiB, Node ${process.version}`;
  result('Measure', hardware);
  result('---', '---');
  if (options.only !== 'history') await new FleetRun(stack, options).run();
  if (options.only !== 'fleet') await runHistory(stack);
} finally {
  await stack.stop();
}
process.exit();
