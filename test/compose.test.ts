import { tmpdir } from 'node:os';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { binary, isolatedEnv, runOk } from './support/index.js';

const FILE = fileURLToPath(new URL('../docker-compose.yml', import.meta.url));

test.each([
  [[], ['api', 'controller', 'postgres', 'redis']],
  [['--profile', 'cluster'], expect.arrayContaining(['k3s', 'temporal'])],
])('the Compose file is valid with %j, and publishes on loopback only', async (profile, names) => {
  const args = ['--file', FILE, ...profile, 'config', '--format', 'json'];
  const { services } = JSON.parse(
    await runOk(await binary('docker-compose'), args, { env: isolatedEnv(tmpdir()) }),
  );
  expect(Object.keys(services)).toEqual(names);
  const hosts = Object.values<any>(services).flatMap(({ ports = [] }) =>
    ports.map((port: any) => port.host_ip),
  );
  expect(new Set(hosts)).toEqual(new Set(['127.0.0.1']));
});
