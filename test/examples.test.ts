import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { BRISK, connection, eventually, parseManifests, scenario, workerIn } from './support/index.js';

const s = await scenario();
await s.startController(BRISK);
await s.kube.apply(connection(s.temporalAddress));

const example = (name: string) => readFile(new URL(`../examples/${name}.yaml`, import.meta.url), 'utf8');

test.concurrent.each([
  ['hpa', 'HorizontalPodAutoscaler', { minReplicas: 3, maxReplicas: 50 }, { minReplicas: 1, maxReplicas: 1 }],
  ['keda', 'ScaledObject', { minReplicaCount: 3 }, { minReplicaCount: 1 }],
  ['pdb', 'PodDisruptionBudget', { minAvailable: 1 }, { maxUnavailable: 1 }],
  [
    'vpa',
    'VerticalPodAutoscaler',
    { updatePolicy: { updateMode: 'Recreate' } },
    { updatePolicy: { updateMode: 'Off' } },
  ],
])(
  'the %s pair gives Current and Draining builds each their own, with no warning',
  async (name, kind, current, draining) => {
    const worker = workerIn(s, name);
    await s.kube.applyYaml((await example(name)).replaceAll('name: orders }', `name: ${name} }`));
    const v1 = await worker.deploy('v1');
    await worker.one(kind, v1, { spec: current });
    await worker.park();
    const v2 = await worker.deploy('v2');
    await worker.one(kind, v1, { spec: draining });
    await worker.one(kind, v2, { spec: current });
    await eventually(async () => {
      // Temporal may refuse a change of routing while it is busy with the last.
      const rows = (await worker.audit()).filter(({ action }) => action !== 'route');
      const outcomes = rows.map(({ outcome }) => outcome).filter((outcome) => outcome !== 'superseded');
      expect(new Set(outcomes)).toEqual(new Set(['succeeded']));
    });
    expect((await worker.events('WarningRaised')).length).toBe(
      (await worker.events('WarningCleared')).length,
    );
  },
);

test('the API server takes the rollout examples and what slipway render makes of the examples', async () => {
  const files = ['orders', 'config-maps', 'keda', 'pdb', 'vpa', 'progressive', 'base-templates'].map(
    (name) => `examples/${name}.yaml`,
  );
  const { stdout, code } = await s.runCli(['render', '-n', s.namespace, '-f', ...files]);
  expect(code).toBe(0);
  expect(parseManifests(stdout).map(({ kind }) => kind)).toEqual([
    'Deployment',
    'ConfigMap',
    'ScaledObject',
    'PodDisruptionBudget',
    'VerticalPodAutoscaler',
    'Deployment',
    'Service',
  ]);
  await s.kubectl(['apply', '--server-side', '--dry-run=server', '-f', '-'], {
    stdin: `${stdout}---\n${await example('progressive')}---\n${await example('checks')}`,
  });
});
