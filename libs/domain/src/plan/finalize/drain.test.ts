import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../data/time.js';
import { DRAINS, OldBuild, SLEEPY } from '../../testing/old-build.js';
import * as user from '../../testing/simulation/user.js';

function deleted(spec: object, cascade?: string) {
  const given = new OldBuild(spec);
  user.deleteWorker(given.world, cascade);
  given.settle();
  return given;
}

const readiness = ({ world }: OldBuild) =>
  world.worker.status.conditions.find(({ type }: any) => type === 'Ready');
const owners = ({ deployment: { metadata } }: OldBuild) => [
  metadata.ownerReferences?.[0].uid,
  metadata.annotations['slipway.dev/owner'],
];

describe('under Drain', () => {
  test.each(['background', 'foreground'])(
    'a deletion in the %s waits for pinned work, and says so',
    (cascade) => {
      const given = new OldBuild(DRAINS);
      const { uid } = given.deployment.metadata;
      user.deleteWorker(given.world, cascade);
      given.pass(48 * HOUR);
      expect([given.routing, given.deployment.metadata.uid, given.replicas]).toEqual([
        [null, null, 0],
        uid,
        1,
      ]);
      expect(given.replicasOf(given.b)).toBeUndefined();
      expect(readiness(given)).toMatchObject({
        status: 'False',
        reason: 'Deleting',
        message: expect.stringContaining(`Waiting for: 3 running pinned workflows of build ${given.a}.`),
      });

      given.temporal.finishWork(given.a);
      given.settle();
      expect([given.world.worker, given.world.own('Deployment'), given.temporal.versions.size]).toEqual([
        undefined,
        [],
        0,
      ]);
      expect([given.events('WorkflowsStranded'), given.world.cluster.list('ControllerRevision')]).toEqual([
        [],
        [],
      ]);
    },
  );

  test('a build is still restored, sleeps and wakes, and takes commands', () => {
    const given = deleted({ ...DRAINS, ...SLEEPY });
    given.world.cluster.delete(given.deployment);
    given.settle();
    expect(given.replicas).toBe(1);
    given.poll(3 * MINUTE);
    expect(given.replicas).toBe(0);
    given.temporal.sendTask(given.a);
    given.settle();
    expect(given.replicas).toBe(1);
    const names = (['Wake', 'Abort'] as const).map((action) => user.command(given.world, action, given.a));
    given.settle();
    expect(names.map((name) => given.statusOf(name).phase)).toEqual(['Done', 'Rejected']);
  });

  test.each<[string, (given: OldBuild) => unknown, RegExp]>([
    ['Temporal', ({ world }) => (world.outage = 'Temporal'), /Waiting for: Temporal \(/],
    ['another manager', ({ temporal }) => temporal.setManager('alice'), /alice, who manages the routing/],
  ])('it waits for %s without a limit', (_name, change, message) => {
    const given = new OldBuild(DRAINS, 0);
    change(given);
    user.deleteWorker(given.world);
    given.pass(48 * HOUR);
    expect([given.replicasOf(given.b), readiness(given).message]).toEqual([
      1,
      expect.stringMatching(message),
    ]);
  });

  test('but not with neither pods nor work left to wait for', () => {
    const given = new OldBuild(DRAINS, 0);
    given.respecify({ rollout: { strategy: 'Manual' } });
    given.temporal.setCurrent(null);
    given.settle();
    given.world.outage = 'Temporal';
    user.deleteWorker(given.world);
    for (const live of given.world.own('Deployment')) given.world.cluster.delete(live);
    given.pass(HOUR);
    expect(given.world.worker).toBeUndefined();
  });

  test('work gets a pod though drainingDeployment.replicas is 0', () => {
    expect(deleted({ ...DRAINS, drainingDeployment: { replicas: 0 } }).replicas).toBe(1);
  });

  test('a switch to Immediate ends the wait', () => {
    const given = deleted(DRAINS);
    given.pass(HOUR);
    given.respecify({ sunset: { onDelete: 'Immediate' } });
    expect([given.world.worker, given.deployment, given.temporal.versions.size]).toEqual([
      undefined,
      undefined,
      0,
    ]);
    expect(given.events('WorkflowsStranded')).toMatchObject([{ data: { workflows: 3 } }]);
  });

  test('an orphaning delete is known for one though its finalizer was never seen', () => {
    const given = deleted(DRAINS, 'orphan');
    expect([given.world.worker, given.routing, given.replicas]).toEqual([undefined, [given.b, null, 0], 1]);
    expect([owners(given), given.world.cluster.list('ControllerRevision')]).toEqual([
      [undefined, undefined],
      [],
    ]);
    const { uid } = given.deployment.metadata;
    given.deploy('b');
    expect([given.deployment.metadata.uid, owners(given)]).toEqual([
      uid,
      [undefined, given.world.worker.metadata.uid],
    ]);
  });

  test('a worker whose finalizer was removed by hand leaves its builds to the next of its name', () => {
    const given = new OldBuild(DRAINS);
    const { uid } = given.deployment.metadata;
    given.world.cluster.patch(given.world.worker, { metadata: { finalizers: [], deletionTimestamp: 'now' } });
    given.deploy('b');
    expect([given.deployment.metadata.uid, owners(given)]).toEqual([
      uid,
      [undefined, given.world.worker.metadata.uid],
    ]);
    expect(given.events('ActionFailed')).toEqual([]);
  });

  test('ownership follows onDelete both ways, and no pod template changes', () => {
    const given = new OldBuild();
    const [{ uid }, { spec, metadata }] = [given.world.worker.metadata, given.deployment];
    given.respecify(DRAINS);
    expect(owners(given)).toEqual([undefined, uid]);
    expect(given.deployment.metadata.annotations['argocd.argoproj.io/sync-options']).toContain('Prune=false');
    given.respecify({ sunset: {} });
    expect([owners(given), given.deployment.spec]).toEqual([[uid, undefined], spec]);
    expect(given.deployment.metadata.annotations).toEqual(metadata.annotations);
    expect(given.world.cluster.list('ControllerRevision')).toEqual([]);
  });
});

describe('under Immediate', () => {
  const warnings = (given: OldBuild) =>
    given.controller.notices.filter(
      ({ type, reason }) => type === 'Warning' && reason === 'WorkflowsStranded',
    );

  test.each(['background', 'foreground'])(
    'a Warning and the audit count those left behind, in the %s',
    (cascade) => {
      const given = deleted({}, cascade);
      const said = `Build ${given.a} leaves 3 running pinned workflows behind.`;
      expect(warnings(given)).toMatchObject([{ message: expect.stringContaining(said) }]);
      const deletes = given
        .events('ActionIntended')
        .filter(({ data }) => data.operation.type.startsWith('delete'));
      expect(
        new Set(deletes.filter(({ buildID }) => buildID === given.a).map(({ data }) => data.reason)),
      ).toEqual(new Set([`The worker is being deleted. ${said}`]));
      expect(given.world.worker).toBeUndefined();
    },
  );

  test('without a count, it says that there is none and goes on', () => {
    const given = new OldBuild();
    given.world.outage = 'counts';
    user.deleteWorker(given.world);
    given.settle();
    expect(warnings(given).map(({ message }) => message.includes('no count'))).toEqual([true, true]);
    expect(given.world.worker).toBeUndefined();
  });
});
