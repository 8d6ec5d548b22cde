import { parse } from 'yaml';
import { expect, test } from 'vitest';
import { cliPath, eventually, freeAddress, isolatedEnv, scenario, startProcess } from './support/index.js';
import {
  buildRecorded,
  copyWritten,
  openRecorder,
  statusChanged,
  templateObserved,
  workerObserved,
} from './support/recorded-history.js';

const s = await scenario();
const record = await openRecorder(s);
const api = await s.startApi(['--auth', 'kubernetes']);
const env = { SLIPWAY_SERVER: api.url, SLIPWAY_TOKEN: s.stack.cluster.tokens.admin };
const slipway = (line: string, stdin?: string) => s.runCli(line.split(' '), { env, stdin });

await record(
  'shop/orders',
  workerObserved('2026-01-31T01:00:00Z'),
  templateObserved('budget', { versionStatuses: ['Current'] }),
  statusChanged('v1', null, 'Current'),
  copyWritten('orders', 'budget', 'v1', {
    reason: 'Red\u001B[31m',
    diff: [{ path: 'spec.minAvailable', from: 2, to: 1 }],
  }),
);
await record('shop/twin', workerObserved());
await record('bank/twin', workerObserved());

const template = (spec: string): string => `kind: ConfigMap
---
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata: {name: extra, namespace: shop}
spec:
  workerDeploymentRef: {name: orders}
  template:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    spec: ${spec}
`;

test('status prints an aligned table without colour', async () => {
  expect((await slipway('status -n shop')).stdout).toBe(
    'NAMESPACE   NAME     READY     CURRENT   TARGET   RAMP     BUILDS   COPIES   REASON   PHASE    STEP     CHECKS\n' +
      'shop        orders   Unknown   v1        <none>   <none>   1        1/1      <none>   <none>   <none>   <none>\n' +
      'shop        twin     Unknown   <none>    <none>   <none>   0        0/0      <none>   <none>   <none>   <none>\n',
  );
});

test('status names the ramping build when it is not the target', async () => {
  const routing = { current: 'a', ramping: 'b', percentage: 50, manager: '' };
  const target = (from: string, to: string) => ({ type: 'TargetChanged', data: { from, to } }) as const;
  await record('ramp/moved', workerObserved(), target('a', 'b'), { type: 'RoutingChanged', data: routing });
  expect((await slipway('status -n ramp')).stdout).toMatch(/ a +b +50% +0 /);
  await record('ramp/moved', target('b', 'c'));
  expect((await slipway('status -n ramp')).stdout).toMatch(/ a +c +50% to b +0 /);
});

test('an unknown actor is shown as unknown, and Slipway and Temporal as themselves', async () => {
  const writes = (['kubernetes', 'temporal', 'slipway'] as const).map((source) =>
    copyWritten('anon', 'budget', 'v1', { actor: { source, name: null } }),
  );
  await record('who/anon', workerObserved(), ...writes);
  expect((await slipway('audit who/anon')).stdout).toMatch(
    / unknown \(kubernetes\) .*\n.* {3}temporal .*\n.* {3}slipway /,
  );
  expect((await slipway('audit who/anon -o csv')).stdout).toMatch(
    /,kubernetes,unknown,.*,temporal,,.*,slipway,,/s,
  );
});

test('JSON and YAML say the same', async () => {
  const json = JSON.parse((await slipway('status orders -o json')).stdout);
  expect(json).toMatchObject({ namespace: 'shop', versions: [{ buildID: 'v1' }] });
  expect(parse((await slipway('status shop/orders -o yaml')).stdout)).toEqual(json);
});

test('history --limit gives the latest, oldest first', async () => {
  const lines = (await slipway('history orders --limit 3')).stdout.trimEnd().split('\n');
  expect(lines).toHaveLength(4);
  expect(lines[1]).toMatch(
    /^3 +2026-01-31T01:00:00Z +\w+ +VersionStatusChanged +v1 +slipway +\(none\) -> Current$/,
  );
});

test('audit shows diffs, exports, and passes no escape code on', async () => {
  const { stdout } = await slipway('audit orders --diff');
  expect(stdout).toContain('\n    spec.minAvailable: 2 -> 1\n');
  expect(stdout).not.toContain('\u001B');
  expect((await slipway('audit -n shop -o csv')).stdout).toMatch(/^id,at,.*\r\n4,2026-01-31/);
  expect(await slipway('audit --action gate')).toMatchObject({
    code: 0,
    stdout: '',
    stderr: 'No audit entries found.\n',
  });
});

test('plan takes the worker from the templates', async () => {
  await record('shop/orders', buildRecorded('v1'));
  const { stdout } = await slipway('plan -f - --diff', template('{minAvailable: 3}'));
  expect(stdout).toMatch(/apply +v1 +extra +PodDisruptionBudget\/orders-extra-v1-/);
  expect(stdout).toContain('spec.minAvailable: (none) -> 3');
  expect(await slipway('plan -f -', template('{selector: {matchLabels: {a: b}}}'))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^slipway: stdin:11: spec.template.spec.selector.matchLabels: is injected/),
  });
});

test.each([
  ['status twin', 2, 'bank, shop'],
  ['status -o xml', 2, 'xml'],
  ['history orders --since soon', 2, '--since'],
  ['plan orders --status v1=Gone', 2, '--status'],
  ['explain shop/nobody', 1, 'no record'],
  ['status --token wrong', 1, 'token'],
  [`status --server http://${await freeAddress()}`, 1, 'Cannot reach the API'],
])('slipway %s exits %d with one line', async (line, code, text) => {
  const stderr = expect.stringMatching(new RegExp(`^slipway: .*${text}.*\n$`));
  expect(await slipway(line)).toMatchObject({ code, stdout: '', stderr });
});

test("a switch's variable can be false", async () => {
  const off = { ...env, SLIPWAY_WATCH: 'false', SLIPWAY_ALL_NAMESPACES: '0' };
  const { stdout } = await s.runCli(['status', '-n', 'bank'], { env: off });
  expect([stdout.includes('twin'), stdout.includes('orders')]).toEqual([true, false]);
});

test('status --watch follows changes, also across a restart of the API', async () => {
  const args = [cliPath(), 'status', 'orders', '--watch'];
  const watch = startProcess(process.execPath, args, { env: isolatedEnv(s.directory, env) });
  s.defer(() => watch.kill());
  await eventually(() => watch.output().includes('Current'));
  await record('shop/orders', statusChanged('v1', 'Current', 'Draining'));
  await eventually(() => watch.output().includes('Draining'));

  await api.stop();
  await record('shop/orders', statusChanged('v1', 'Draining', 'Drained'));
  await s.startApi(['--listen', new URL(api.url).host]);
  await eventually(() => watch.output().includes('Drained'));
});
