import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { KubeClient } from '#kube';
import { scenario } from './support/index.js';

const s = await scenario();
const { server, ca, tokens } = s.stack.cluster;

async function file(name: string, content: unknown): Promise<string> {
  await writeFile(join(s.directory, name), typeof content === 'string' ? content : JSON.stringify(content));
  return join(s.directory, name);
}
await file('ca.crt', ca);
await file('token', `${tokens.alice}\n`);

const config = (user: any, cluster: any = { 'certificate-authority': 'ca.crt' }) => ({
  'current-context': 'here',
  contexts: [{ name: 'here', context: { cluster: 'local', user: 'me' } }],
  clusters: [{ name: 'local', cluster: { server, ...cluster } }],
  users: [{ name: 'me', user }],
});

async function whoIs(paths: string): Promise<string> {
  const client = KubeClient.connect(paths);
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  const review = client.transport.json<any>({ method: 'POST', path, body: {} });
  return (await review.finally(() => client.close())).status.userInfo.username;
}

const plugin = {
  apiVersion: 'client.authentication.k8s.io/v1',
  command: 'echo',
  args: [JSON.stringify({ status: { token: tokens.alice } })],
};

test.each([
  ['a token', config({ token: tokens.alice })],
  ['a token file, beside the kubeconfig', config({ tokenFile: 'token' })],
  ['an exec plugin', config({ exec: plugin })],
  ['impersonation', config({ token: tokens.admin, as: 'alice' })],
  ['no verification', config({ token: tokens.alice }, { 'insecure-skip-tls-verify': true })],
])('a kubeconfig works with %s', async (_name, content) => {
  expect(await whoIs(await file('config', content))).toBe('alice');
});

test('the server is verified', async () => {
  await expect(whoIs(await file('config', config({ token: tokens.alice }, {})))).rejects.toThrow(
    'certificate',
  );
});

test('of several files, the first to define a name wins', async () => {
  const first = await file('first', { users: [{ name: 'me', user: { token: tokens.bob } }] });
  const second = await file('second', config({ token: tokens.alice }));
  expect(await whoIs(`${first}:${s.directory}/absent:${second}`)).toBe('bob');
});

test('a broken file is named, and never quoted', async () => {
  const path = await file('broken', 'users: [{token: hunter2');
  expect(() => KubeClient.connect(path)).toThrow(/^cannot use the kubeconfig .*broken: (?!.*hunter2)[^\n]*$/);
});
