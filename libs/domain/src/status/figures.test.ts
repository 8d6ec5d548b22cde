import { expect, test } from 'vitest';
import { viewWorker } from '../answers/worker-view.js';
import { HOUR, MINUTE } from '../data/time.js';
import { podRequest } from '../model/requests.js';
import { OldBuild } from '../testing/old-build.js';

function versions({ world: { database } }: OldBuild) {
  return viewWorker({ namespace: 'shop', name: 'orders' }, database.state, [], database).versions;
}

test('a census is stored when it changes, and never as an event', () => {
  const given = new OldBuild({ replicas: 2 });
  const { database } = given.world;
  expect(versions(given)).toMatchObject([
    { pinned: { count: 3 }, replicas: { desired: 2, ready: 2 }, scaleDownAt: null, deleteAt: null },
    { pinned: false },
  ]);
  given.controller.restart();
  given.pass(HOUR);
  expect(given.world.database).toBe(database);

  given.temporal.startRuns(given.a, 1);
  const countedAt = new Date(given.world.now).toISOString();
  given.scaleByHand(5);
  expect(versions(given)[0]).toMatchObject({ pinned: { count: 4, countedAt }, replicas: { desired: 5 } });
  expect(given.world.database.log).toBe(database.log);
});

test('the last census stands through an outage', () => {
  const given = new OldBuild();
  given.world.outage = 'counts';
  given.controller.restart();
  given.settle();
  expect(versions(given)[0]).toMatchObject({ pinned: { count: 3 } });
});

test('a Drained build is scaled down and deleted at the times that it shows', () => {
  const given = new OldBuild({}, 0);
  const [old] = versions(given);
  const passUntil = (time: string | null, offset: number) =>
    given.pass(Date.parse(time!) + offset - given.world.now);
  passUntil(old!.scaleDownAt, -MINUTE);
  expect(given.replicas).toBe(1);
  passUntil(old!.scaleDownAt, 0);
  expect(given.replicas).toBe(0);
  passUntil(old!.deleteAt, -MINUTE);
  expect(given.replicas).toBe(0);
  passUntil(old!.deleteAt, MINUTE);
  expect(given.deployment).toBeUndefined();
});

const cpu = (amount: string, kind = 'requests') => ({ resources: { [kind]: { cpu: amount } } });

test.each([
  ['containers add up', { containers: [cpu('250m'), cpu('1'), {}] }, 1.25],
  ['a limit alone is the request', { containers: [cpu('2', 'limits')] }, 2],
  ['a larger init container decides', { containers: [cpu('1')], initContainers: [cpu('3')] }, 3],
  [
    'a sidecar runs beside both',
    { containers: [cpu('1')], initContainers: [{ ...cpu('1'), restartPolicy: 'Always' }, cpu('0.5')] },
    2,
  ],
  ["the pod's own request wins", { ...cpu('4'), containers: [cpu('1')] }, 4],
  ['nothing is asked for', { containers: [{}] }, 0],
])('what a pod requests: %s', (_name, spec, cores) => {
  expect(podRequest({ spec }, 'cpu')).toBe(cores);
});
