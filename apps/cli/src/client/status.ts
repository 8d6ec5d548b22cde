import type { CopyView, WorkerPath, WorkerView } from '#contracts';
import { UsageError } from '../flags.js';
import { describeBuilds } from './builds.js';
import {
  type ApiClient,
  ApiError,
  type ClientOptions,
  connect,
  findWorker,
  workerPath,
} from './connection.js';
import { listing, paragraphs, print, textLines, warningLines } from './output.js';
import { describeProgress } from './rollout.js';
import { type Column, printable, table } from './table.js';

export interface StatusOptions extends ClientOptions {
  at?: string;
  watch?: boolean;
}

type Answer = WorkerView | { items: WorkerView[] };

/** A burst of events is shown once. */
const SETTLE_MS = 100;
/** Replicas and counts of workflows change without an event. */
const FIGURES_MS = 5000;

function readyOf({ readiness }: WorkerView): string {
  if (!readiness) return 'Unknown';
  return readiness.ready ? 'True' : 'False';
}

/** A bare percentage reads as the target's. */
function rampOf({ ramp, targetBuildID }: WorkerView): string | null {
  if (!ramp) return null;
  return ramp.buildID === targetBuildID ? `${ramp.percentage}%` : `${ramp.percentage}% to ${ramp.buildID}`;
}

function copiesOf({ versions }: WorkerView): string {
  const copies = versions.flatMap(({ resources }) => resources);
  return `${copies.filter(({ state }) => state === 'applied').length}/${copies.length}`;
}

const FLEET: Column<WorkerView>[] = [
  ['NAMESPACE', (w) => w.namespace],
  ['NAME', (w) => w.name],
  ['READY', readyOf, true],
  ['CURRENT', (w) => w.currentBuildID],
  ['TARGET', (w) => w.targetBuildID],
  ['RAMP', rampOf],
  ['BUILDS', (w) => String(w.versions.length)],
  ['COPIES', copiesOf],
  ['REASON', (w) => w.unreadable ?? (w.deleting ? 'Deleting' : w.readiness?.reason)],
  ['PHASE', (w) => w.rollout?.phase, true],
  ['STEP', (w) => w.rollout?.step?.toString()],
  ['CHECKS', (w) => w.rollout?.checksSummary],
];

function describeWorker(worker: WorkerView, at: string | undefined): string {
  const { namespace, name, present, versions } = worker;
  const now = at ? Date.parse(at.replace(' ', '+')) : Date.now();
  const copies = versions.flatMap(({ buildID, resources }) =>
    resources.map((copy) => ({ buildID, ...copy })),
  );
  const copyColumns: Column<CopyView & { buildID: string }>[] = [
    ['BUILD', (c) => c.buildID],
    ['TEMPLATE', (c) => c.template],
    ['COPY', (c) => `${c.kind}/${c.name}`],
    ['STATE', (c) => c.state, true],
  ];
  const absent = `The worker ${namespace}/${name} ${at ? 'did not exist then' : 'does not exist'}.`;
  return paragraphs(
    present ? table([worker], FLEET) : textLines([absent]),
    describeProgress(worker),
    describeBuilds(versions, now),
    copies.length > 0 ? table(copies, copyColumns) : '',
    warningLines(worker.warnings),
  );
}

async function read(
  api: ApiClient,
  path: WorkerPath | undefined,
  { namespace, at }: StatusOptions,
): Promise<Answer> {
  if (path) return api.get<WorkerView>(workerPath(path), { at });
  return { items: await api.list<WorkerView>('v1/workers', { namespace }) };
}

function readable(answer: Answer, { at }: StatusOptions): string {
  return 'items' in answer ? listing(answer.items, FLEET, 'No workers found.') : describeWorker(answer, at);
}

async function watch(
  api: ApiClient,
  path: WorkerPath | undefined,
  options: StatusOptions,
  first: Answer,
): Promise<void> {
  let shown = JSON.stringify(first);
  let due = false;
  let lost = false;
  let work = Promise.resolve();

  function onLost(error: unknown): void {
    const cause = error instanceof ApiError ? error.message : 'the connection broke';
    if (!lost) process.stderr.write(`slipway: ${printable(cause)}; trying again\n`);
    lost = true;
  }
  async function show(): Promise<void> {
    await new Promise((resolve) => setTimeout(resolve, lost ? 1000 : SETTLE_MS));
    due = false;
    const answer = await read(api, path, options);
    lost = false;
    if (JSON.stringify(answer) === shown) return;
    shown = JSON.stringify(answer);
    await print(options, answer, () => `\n${readable(answer, options)}`);
  }
  function refresh(): void {
    if (due) return;
    due = true;
    work = work.then(show).catch((error: unknown) => {
      onLost(error);
      refresh();
    });
  }

  if (path) setInterval(refresh, FIGURES_MS).unref();
  await api.follow(path?.namespace ?? options.namespace, {
    onOpen: refresh,
    onEvent: ({ worker }) => (!path || worker === path.name ? refresh() : undefined),
    onLost,
  });
}

export async function status(worker: string | undefined, options: StatusOptions): Promise<void> {
  if (options.at && worker === undefined) throw new UsageError('--at needs the name of a worker');
  const api = connect(options);
  const path = worker === undefined ? undefined : await findWorker(api, worker, options.namespace);
  const answer = await read(api, path, options);
  await print(options, answer, () => readable(answer, options));
  if (options.watch) await watch(api, path, options, answer);
}
