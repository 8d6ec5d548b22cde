import { expect, test } from 'vitest';
import { BRISK, configMap, connection, scenario, workerIn } from '../support/index.js';

const s = await scenario();
await s.startController(BRISK);
await s.kube.apply(connection(s.temporalAddress));

test('a worker whose builds have more config than the cache of bodies holds goes on', async () => {
  const names = ['a', 'b', 'c', 'd', 'e'];
  const envFrom = names.map((name) => ({ configMapRef: { name: `wrt:large-${name}` } }));
  const large = workerIn(s, 'large', { container: { envFrom } });
  for (const tag of ['v1', 'v2', 'v3', 'v4', 'v5']) {
    const content = (name: string) => configMap(undefined, { DATA: (name + tag).repeat(300_000) });
    await Promise.all(names.map((name) => large.template(name, content(name))));
    expect(await large.deploy(tag)).toMatch(`${tag}-`);
  }
  expect(await large.objects('ConfigMap')).toHaveLength(25);
});
