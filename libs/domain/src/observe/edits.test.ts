import { expect, test } from 'vitest';
import { OldBuild } from '../testing/old-build.js';

/** A write without a `manager` leaves no trace among the managed fields. */
function edit(given: OldBuild, change: (container: any, pod: any) => unknown, manager?: string): void {
  const { spec, metadata } = structuredClone(given.deployment);
  change(spec.template.spec.containers[0], spec.template.spec);
  const entry = { manager, operation: 'Update', fieldsV1: { 'f:spec': { 'f:template': {} } } };
  const managedFields = [...metadata.managedFields, ...(manager ? [entry] : [])];
  given.world.cluster.patch(given.deployment, { spec, metadata: { managedFields } });
  given.settle();
}

function restored(given: OldBuild): any {
  given.world.cluster.delete(given.deployment);
  given.settle();
  return given.deployment.spec.template.spec.containers[0];
}

test('a new image is recorded with its author, left standing, and restored', () => {
  const given = new OldBuild();
  const written = given.world.writes.length;
  edit(given, (container) => (container.image = 'worker:a-fixed'), 'kubectl-set');
  expect(given.events('DeploymentEdited')).toMatchObject([
    {
      buildID: given.a,
      actor: { name: 'kubectl-set' },
      data: {
        diff: [{ path: 'spec.template.spec.containers[0].image', from: 'worker:a', to: 'worker:a-fixed' }],
      },
    },
  ]);
  expect(given.world.writes).toHaveLength(written);
  expect(restored(given).image).toBe('worker:a-fixed');
  expect([given.events('DeploymentEdited').length, given.status.buildID]).toEqual([1, given.b]);
});

test('the value of a variable is masked, and its removal counts though nobody owns that', () => {
  const given = new OldBuild();
  edit(given, ({ env }) => env.push({ name: 'TOKEN', value: 'hunter22' }), 'kubectl-set');
  expect(restored(given).env).toContainEqual({ name: 'TOKEN', value: 'hunter22' });
  edit(given, (container) => (container.env = container.env.filter(({ name }: any) => name !== 'TOKEN')));
  expect(JSON.stringify(restored(given))).not.toContain('TOKEN');
  expect(given.events('DeploymentEdited').map(({ data }) => data.diff.length)).toEqual([1, 1]);
  expect(JSON.stringify(given.world.database.log)).not.toContain('hunter22');
});

test('it outlasts new credentials, which rewrite the Deployment', () => {
  const given = new OldBuild();
  const { cluster } = given.world;
  edit(given, (container) => (container.image = 'worker:a-fixed'), 'kubectl-set');
  const spec = { hostPort: 'temporal:7233', apiKeySecretRef: { name: 'key', key: 'key' } };
  cluster.patch(cluster.get('Connection', 'temporal'), { spec });
  given.settle();
  const [container] = given.deployment.spec.template.spec.containers;
  expect([container.image, container.env.at(-1).name]).toEqual(['worker:a-fixed', 'TEMPORAL_API_KEY']);
  expect(given.events('DeploymentEdited')).toHaveLength(1);
});

test("the server's defaults, and what a webhook adds to Slipway's own write, are no edit", () => {
  const given = new OldBuild();
  edit(given, (_container, pod) => pod.containers.push({ name: 'mesh', image: 'proxy:1' }));
  const other = new OldBuild();
  edit(
    other,
    (_container, pod) => Object.assign(pod, { dnsPolicy: 'ClusterFirst', securityContext: {} }),
    'tool',
  );
  expect([given, other].flatMap((each) => each.events('DeploymentEdited'))).toEqual([]);
});
