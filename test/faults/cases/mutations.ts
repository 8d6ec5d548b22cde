import type { Run } from '../harness/run.js';
import { type STEPS, untilFirstBuildSleeps, untilPauseEnds } from '../harness/story.js';

export interface Mutation {
  promise: number;
  name: string;
  /** Under `dist/`. */
  file: string;
  find: string;
  replace: string;
  /** What the checker must find. */
  evidence: RegExp;
  sleeps?: boolean;
  /** How far the story must go for the break to show, if further than its first step. */
  lastStep?: (typeof STEPS)[number];
  afterwards?: (run: Run) => Promise<unknown>;
}

export const MUTATIONS: Mutation[] = [
  {
    promise: 1,
    name: 'a Draining build is scaled to 0',
    file: 'libs/domain/src/plan/scale/replicas.js',
    find: 'const fixed = asked(sizing);',
    replace: `const fixed = asked(sizing);
      if (status === 'Draining' && !isTarget) return live > 0 ? { replicas: 0, why: 'it is old' } : undefined;`,
    evidence: /patch deployments.* while it had work/,
    lastStep: 'promote',
  },
  {
    promise: 1,
    name: 'a sleeping build does not wake',
    file: 'libs/domain/src/plan/sleep/sleep.js',
    find: 'if (!reason)',
    replace: 'if (true)',
    evidence: /a backlog to be served/,
    sleeps: true,
    lastStep: 'promote',
    afterwards: untilFirstBuildSleeps,
  },
  {
    promise: 2,
    name: 'the executor scales on its own account',
    file: 'apps/controller/src/execute/writes.js',
    find: 'apply(task, operation)',
    replace: `apply(task, operation).finally(() =>
      resource.kind === 'Deployment' && this.kube.patch(task.location, { spec: { replicas: 2 } }))`,
    evidence: /^scale deployments.* had no open intent/,
  },
  {
    promise: 2,
    name: 'the executor ramps further than its intent says',
    file: 'apps/controller/src/execute/route.js',
    find: 'operation.percentage',
    replace: 'operation.percentage + 1',
    evidence: /^setRamp .* had no open intent.*11/,
    lastStep: 'ramp',
  },
  {
    promise: 3,
    name: 'a label counts as ownership',
    file: 'libs/domain/src/plan/placement/owned.js',
    find: 'controller !== worker?.metadata.uid',
    replace: 'false',
    evidence: /^the foreign .* was changed or deleted/,
  },
  {
    promise: 4,
    name: 'an append projects differently from a replay',
    file: 'libs/store/src/projections/audit.js',
    find: '(row) => row.cause',
    replace: '() => null',
    evidence: /wrong rows? in audit/,
  },
  {
    promise: 5,
    name: 'an unchanged status is written',
    file: 'apps/controller/src/reconcile/reporter.js',
    find: 'sent === live || (last?.sent === sent && last.stored === live)',
    replace: 'false',
    evidence: /^patch .*orders\/status/,
  },
  {
    promise: 5,
    name: 'a single pass at rest writes to Postgres',
    file: 'apps/controller/src/reconcile/reconciler.js',
    find: 'events.length > 0 ||',
    replace: `events.length > 0 || (this.kube.workers.get(...key.split('/'))?.metadata.annotations?.poked &&
      (this.pokes = (this.pokes ?? 0) + 1) === 2) ||`,
    evidence: /^streams /,
  },
  {
    promise: 5,
    name: 'a timer deletes a row at rest',
    file: 'apps/controller/src/reconcile/reconciler.js',
    find: 'const stream = await this.store.load(key);',
    replace: `const stream = await this.store.load(key);
      if (this.kube.workers.get(...key.split('/'))?.metadata.annotations?.poked)
        this.timer ??= setTimeout(() => this.store.database.query("DELETE FROM workers WHERE worker = ''"), 4000);`,
    evidence: /^gone: workers /,
  },
  {
    promise: 6,
    name: 'one unreadable stream stops all workers',
    file: 'apps/controller/src/reconcile/reconciler.js',
    find: 'this.reportStuck(key, error)',
    replace: 'this.reportStuck(key, error).then(() => (this.queue.add = this.queue.resume = () => {}))',
    evidence: /the healthy worker to be served/,
  },
  {
    promise: 7,
    name: 'a sync of the same spec counts as a Retry',
    file: 'libs/domain/src/observe/brakes.js',
    find: 'const [marked] =',
    replace: `if (view.worker.metadata.annotations?.synced && brakeOf(view.state, buildID)?.state === 'Aborted')
        yield record('RolloutRetried', { message: '', routedAt: 0 }, { buildID });
      const [marked] =`,
    evidence: /^setRamp .* while it was aborted/,
    lastStep: 'promote',
  },
  {
    promise: 8,
    name: 'a step ends without data',
    file: 'libs/domain/src/plan/analysis/analyse.js',
    find: "onNoData === 'Proceed'",
    replace: 'true',
    evidence: /^setCurrent .* while the checks had no data/,
    lastStep: 'ramp',
    afterwards: untilPauseEnds,
  },
];

export function brokenBy({ file, find, replace }: Mutation): NodeJS.ProcessEnv {
  const hook = new URL('../harness/break-code.js', import.meta.url);
  return { NODE_OPTIONS: `--import=${hook.href}`, BREAK_CODE: JSON.stringify({ file, find, replace }) };
}
