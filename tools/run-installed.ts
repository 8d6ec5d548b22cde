// Runs `crds`, `controller` and `api` of the `slipway` executable that is named, against a local stack.
import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import * as local from './local-stack/index.js';

async function check(slipway: string, stack: local.Stack): Promise<void> {
  const { directory, databaseUrl, redisUrl, kubeconfig } = stack;
  const env = local.isolatedEnv(directory, {
    DATABASE_URL: databaseUrl,
    REDIS_URL: redisUrl,
    KUBECONFIG: kubeconfig,
  });
  const options = { env, cwd: directory };
  await local.installCrds(stack.kube, await local.runOk(slipway, ['crds'], options));

  assert.match(await local.runOk(join(dirname(slipway), 'kubectl-slipway'), ['--help'], options), /promote/);

  const [health, listen] = [await local.freeAddress(), await local.freeAddress()];
  const probes = ['--metrics-bind-address=0', `--health-probe-bind-address=${health}`];
  const controller = local.startProcess(slipway, ['controller', '--namespace=default', ...probes], options);
  const api = local.startProcess(slipway, ['api', `--listen=${listen}`], options);
  const headers = { authorization: `Bearer ${stack.cluster.tokens.admin}` };
  const get = async (address: string, path: string): Promise<string> => {
    const response = await fetch(`http://${address}${path}`, { headers });
    assert.equal(response.status, 200, path);
    return response.text();
  };
  try {
    await controller.waitUntil(() => get(health, '/readyz'));
    await api.waitUntil(() => get(listen, '/readyz'));
    assert.match(await get(listen, '/v1/audit'), /base-pod-template/);
    assert.match(await get(listen, '/'), /<script/);
  } finally {
    await Promise.all([controller.stop(), api.stop()]);
  }
}

const [slipway] = process.argv.slice(2);
assert.ok(slipway, 'Name the executable to run.');
const stack = await local.startStack({ controllerManager: false, podRunner: false });
try {
  await check(slipway, stack);
  process.stdout.write(`${slipway} works\n`);
} finally {
  await stack.stop();
}
