import { expect, test } from 'vitest';
import { filterProblem } from '#contracts';
import { MINUTE } from '../../data/time.js';
import { OldBuild, SLEEPY } from '../../testing/old-build.js';
import { EXECUTOR_FAULTS } from '../../testing/simulation/controller.js';

const move = (given: OldBuild, more: object = {}) =>
  given.send('MoveWorkflows', { buildID: given.a, ...more });
const counts = (given: OldBuild) => [given.a, given.b].map((build) => given.temporal.runsOf(build).length);

/** Gives the command's name once its first batch is recorded. */
function afterFirstBatch(given: OldBuild, more: object = {}): string {
  const name = given.order('MoveWorkflows', { buildID: given.a, ...more });
  given.controller.observe();
  given.controller.act();
  return name;
}

test('workflows go to the Current build in audited batches, and the old one drains', () => {
  const given = new OldBuild({}, 120);
  expect(move(given)).toMatchObject({
    phase: 'Done',
    moved: 120,
    failed: 0,
    message: expect.stringContaining('replay'),
  });
  expect([counts(given), given.temporal.statusOf(given.a)]).toEqual([[0, 120], 'Drained']);
  const batches = given
    .events('ActionIntended')
    .filter(({ data }) => data.operation.type === 'moveWorkflows');
  expect(batches.map(({ actor, data }) => [actor.name, data.operation.runIDs.length])).toEqual([
    ['on-call', 50],
    ['on-call', 50],
    ['on-call', 20],
  ]);
  expect(given.world.database.audit.filter(({ action }) => action === 'move')).toHaveLength(3);
});

test('a dry run counts, up to the limit, and moves nothing', () => {
  const given = new OldBuild({}, 7);
  expect(move(given, { dryRun: true })).toMatchObject({ phase: 'Done', matched: 7, moved: 0 });
  expect(move(given, { dryRun: true, limit: 2 })).toMatchObject({ matched: 2 });
  expect(counts(given)).toEqual([7, 0]);
});

test.each(EXECUTOR_FAULTS)(
  'after "%s" in the second batch, the limit holds and each is counted once',
  (kind) => {
    const given = new OldBuild({}, 130);
    const name = afterFirstBatch(given, { limit: 110 });
    given.controller.observe();
    expect(given.statusOf(name)).toMatchObject({ phase: 'Pending', moved: 50 });
    given.controller.act({ kind, at: 0 });
    given.pass(MINUTE);
    expect([given.statusOf(name), counts(given)]).toMatchObject([{ phase: 'Done', moved: 110 }, [20, 110]]);
  },
);

test('it goes on from the count in its status when the database is lost', () => {
  const given = new OldBuild({}, 130);
  const name = afterFirstBatch(given, { limit: 60 });
  given.controller.observe();
  given.replaceDatabase();
  expect([given.statusOf(name), counts(given)]).toMatchObject([{ phase: 'Done', moved: 60 }, [70, 60]]);
});

test('and to the same build, however late that is', () => {
  const given = new OldBuild({}, 130);
  given.temporal.startRuns(given.b, 1);
  const name = afterFirstBatch(given);
  given.controller.observe();
  given.world.now += 11 * MINUTE;
  given.world.cluster.patch(given.world.worker, {
    spec: { ...given.world.worker.spec, rollout: { strategy: 'Manual' } },
  });
  given.temporal.setCurrent(null);
  given.replaceDatabase();
  expect([given.statusOf(name), counts(given)]).toMatchObject([{ phase: 'Done', moved: 130 }, [0, 131]]);
});

test('the limit holds when an older backup is restored', () => {
  const given = new OldBuild({}, 300);
  const name = afterFirstBatch(given, { limit: 160 });
  const backup = given.world.database;
  for (const _batch of [2, 3]) {
    given.controller.observe();
    given.controller.act();
  }
  given.controller.observe();
  given.world.database = backup;
  given.controller.restart();
  given.settle();
  expect([given.statusOf(name), counts(given)]).toMatchObject([{ phase: 'Done', moved: 160 }, [140, 160]]);
});

test('those that cannot be moved are named, and hold up no others', () => {
  const given = new OldBuild({}, 60);
  const [stuck] = (given.world.unmovable = given.temporal.runsOf(given.a).slice(0, 7));
  const status = move(given);
  expect(status).toMatchObject({ phase: 'Done', moved: 53, failed: 7 });
  expect(status.message).toContain(`7 could not be moved (run ${stuck}: refused;`);
  expect(given.world.database.audit.filter(({ action }) => action === 'move')).toMatchObject([
    { outcome: 'failed', error: expect.stringContaining('7 of 50') },
    { outcome: 'succeeded' },
  ]);
});

test.each<[string, (given: OldBuild, name: string) => unknown]>([
  [
    'its command is deleted',
    ({ world: { cluster } }, name) => cluster.delete(cluster.get('WorkerCommand', name)),
  ],
  ['the build that gets them is aborted', (given) => given.order('Abort')],
])('it stops when %s', (_name, change) => {
  const given = new OldBuild({}, 130);
  change(given, afterFirstBatch(given));
  given.settle();
  expect([counts(given), given.world.database.state.moves]).toEqual([[80, 50], []]);
});

test.each(['Temporal', 'counts'] as const)('it waits through an outage of %s, and says so', (outage) => {
  const given = new OldBuild({}, 60);
  const name = afterFirstBatch(given);
  given.world.outage = outage;
  given.pass(20 * MINUTE);
  expect(given.statusOf(name)).toMatchObject({
    phase: 'Pending',
    message: expect.stringMatching(/tried again: \w/),
  });
  given.world.outage = 'none';
  given.settle();
  expect(given.statusOf(name)).toMatchObject({ phase: 'Done', moved: 60 });
});

test.each<[string, (given: OldBuild) => object, RegExp]>([
  ['to an unknown build', () => ({ toBuildID: 'other' }), /has no build other/],
  ['from an unknown build', () => ({ buildID: 'other' }), /has no build other/],
  ['to the same build', ({ a }) => ({ toBuildID: a }), /to move to, too/],
  [
    'to a sleeping build',
    (given) => (given.poll(3 * MINUTE), { buildID: given.b, toBuildID: given.a }),
    /no pollers/,
  ],
  [
    'to one whose pods do not poll',
    ({ world }) => ((world.distort = (q, answer) => (q.about === 'pollers' ? [] : answer)), {}),
    /no pollers/,
  ],
  ['with a blank query', () => ({ query: ' ' }), /is blank/],
  ['with a query that breaks out', () => ({ query: 'a) OR (b' }), /unbalanced parentheses/],
  [
    'with one that Temporal refuses',
    ({ world }) => ((world.distort = (q, answer) => (q.about === 'batch' ? { refused: 'no' } : answer)), {}),
    /refuses the query: no/,
  ],
])('a move %s is rejected', (_name, prepare, message) => {
  const given = new OldBuild(SLEEPY);
  expect(move(given, prepare(given))).toMatchObject({
    phase: 'Rejected',
    message: expect.stringMatching(message),
  });
  expect(counts(given)).toEqual([3, 0]);
});

test.each([
  "WorkflowType = 'a' OR (WorkflowId STARTS_WITH 'b' AND `Order Id` > 1)",
  "WorkflowId = ') OR (' OR WorkflowId = \"it's -- ; (\"",
  "WorkflowId = 'it''s' OR WorkflowId = 'it\\'s)'",
  "WorkflowType = 'a'\r\n\tAND StartTime < '2030-01-01T00:00:00Z'",
])('the filter %j stays within its parentheses', (filter) => {
  expect(filterProblem(filter)).toBeUndefined();
});

test.each([
  'a) OR (b',
  '(a',
  "a = '(') OR (b = ')'",
  "a = 'x\\\\') OR (b = 'y'",
  "a = 'open",
  '`(`) OR (`)`',
  'a /* ( */) OR (b /* ) */',
  'a -- (\n) OR (b # )',
  'a // (\n) OR (b // )',
  'a; b',
  'a \0',
])('the filter %j could break out', (filter) => {
  expect(filterProblem(filter)).toBeDefined();
});
