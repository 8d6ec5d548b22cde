import { setTimeout as sleep } from 'node:timers/promises';
import { copyName } from '#domain';
import * as local from '../tools/local-stack/index.js';
import { BEGINNING, ROLLOUT_MS, seedHistory, workerAt, WORKERS } from './history.js';
import { percentile, progress, result, spread, timed } from './report.js';
import { usageOf } from './subject.js';

const SIZES = [100_000, 1_000_000];
const WARM_UP = 20;
const REQUESTS = 100;

/** Each request is about another worker, build and moment. */
function requestsAbout(index: number, rollouts: number): Record<string, string> {
  const { namespace, name } = workerAt(index % WORKERS);
  const rollout = (index * 37) % rollouts;
  const moment = new Date(BEGINNING + (rollout + 0.5) * ROLLOUT_MS).toISOString();
  const worker = `/v1/namespaces/${namespace}/workers/${name}`;
  const filters = {
    namespace,
    worker: name,
    buildID: `v${rollout}`,
    template: 'pdb',
    kind: 'ConfigMap',
    name: copyName(name, 'pdb', `v${rollout}`),
    action: 'delete',
    outcome: index % 2 === 0 ? 'failed' : 'succeeded',
    since: moment,
    until: moment,
  };
  return {
    'status of one worker': worker,
    'status of 100 workers': '/v1/workers',
    'a history page': `${worker}/history?order=desc`,
    '`?at=`': `${worker}?at=${moment}`,
    ...Object.fromEntries(
      Object.entries(filters).map(([filter, value]) => [
        `audit by ${filter}`,
        `/v1/audit?${filter}=${value}`,
      ]),
    ),
  };
}

async function measureApi(stack: local.Stack, rollouts: number): Promise<Map<string, number>> {
  const api = await local.startApi(stack);
  const p95 = new Map<string, number>();
  for (const query of Object.keys(requestsAbout(0, rollouts))) {
    const samples: number[] = [];
    for (let i = 0; i < WARM_UP + REQUESTS; i++)
      samples.push(await timed(() => api.get(requestsAbout(i, rollouts)[query] ?? '')));
    p95.set(query, percentile(samples.slice(WARM_UP), 0.95));
  }
  await api.stop();
  return p95;
}

async function measureRebuild(stack: local.Stack): Promise<void> {
  const events = Number((await local.sql(stack.databaseUrl, 'SELECT count(*) FROM events'))[0]?.count);
  await local.sql(stack.databaseUrl, 'TRUNCATE workers, placements, audit, checkpoints');
  const env = local.isolatedEnv(stack.directory, { DATABASE_URL: stack.databaseUrl });
  let peakMb = 0;
  const took = await timed(async () => {
    const rebuild = local.startProcess(process.execPath, [local.cliPath(), 'rebuild'], { env });
    while (rebuild.running()) {
      peakMb = (await usageOf(rebuild.pid).catch(() => undefined))?.peakMb || peakMb;
      await sleep(100);
    }
    if ((await rebuild.exit).code !== 0) throw new Error(rebuild.tail());
  });
  result(
    `\`slipway rebuild\` of ${events} events, from empty projections`,
    `${((events * 1000) / took).toFixed(0)} events/s in ${peakMb.toFixed(0)} MB`,
  );
}

async function measureHelp({ directory }: local.Stack): Promise<void> {
  const samples: number[] = [];
  for (let i = 0; i < WARM_UP; i++) samples.push(await timed(() => local.runCli(['--help'], { directory })));
  result('`slipway --help`', spread(samples));
}

export async function runHistory(stack: local.Stack): Promise<void> {
  await measureHelp(stack);
  const runs: Map<string, number>[] = [];
  for (const size of SIZES) {
    progress(`recording ${size} events`);
    const own = { ...stack, databaseUrl: await local.createDatabase(stack.databaseUrl, `history_${size}`) };
    runs.push(await measureApi(own, await seedHistory(own.databaseUrl, size)));
    await measureRebuild(own);
  }
  for (const query of runs[0]?.keys() ?? []) {
    result(
      `API p95, ${query}`,
      runs.map((run, index) => `${run.get(query)?.toFixed(1)} ms at ${SIZES[index]}`).join(', '),
    );
  }
}
