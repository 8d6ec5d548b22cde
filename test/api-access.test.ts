import { expect, test } from 'vitest';
import { openEventStream } from './support/event-stream.js';
import { eventually, scenario } from './support/index.js';
import {
  CONFIG_MAP,
  buildRecorded,
  copyWritten,
  openRecorder,
  statusChanged,
  templateObserved,
  workerObserved,
  workerUrl,
} from './support/recorded-history.js';

const s = await scenario();
const record = await openRecorder(s);
const proxy = await s.kubeProxy();
const api = await s.startApi(['--auth', 'kubernetes', '--auth-cache-ttl', '300ms'], {
  kubeconfig: proxy.kubeconfig,
});

const SECRET = 'hunter2';
const OWN = workerUrl(`${s.namespace}/orders`);
const HIDDEN = workerUrl('hidden/payroll');
const RBAC = 'rbac.authorization.k8s.io';

type User = keyof typeof s.stack.cluster.tokens;
const as = (user: User) => ({ authorization: `Bearer ${s.stack.cluster.tokens[user]}` });

async function ask(user: User, path: string, body: object = {}) {
  const init = path.endsWith('/plan') ? { method: 'POST', body: JSON.stringify(body) } : {};
  const answer = await api.request<any>(path, {
    ...init,
    headers: { ...as(user), 'content-type': 'application/json' },
  });
  return { ...answer, text: JSON.stringify(answer.body) };
}

async function grant(name: string, user: User, group: string, resource: string, resourceNames?: string[]) {
  const head = { apiVersion: `${RBAC}/v1`, metadata: { name } };
  const rules = [{ apiGroups: [group], resources: [resource], verbs: ['get'], resourceNames }];
  await s.kube.apply({ ...head, kind: 'Role', rules });
  await s.kube.apply({
    ...head,
    kind: 'RoleBinding',
    roleRef: { apiGroup: RBAC, kind: 'Role', name },
    subjects: [{ apiGroup: RBAC, kind: 'User', name: user }],
  });
}

function story(namespace: string, worker: string): Promise<void> {
  const diff = [{ path: 'data.PASSWORD', from: null, to: SECRET }];
  const message = `line 1: ${SECRET} is not a key`;
  return record(
    `${namespace}/${worker}`,
    workerObserved(),
    statusChanged('v1', null, 'Current'),
    templateObserved('config', {
      renders: CONFIG_MAP,
      body: null,
      problem: { reason: 'InvalidValues', message },
    }),
    copyWritten(worker, 'config', 'v1', { type: CONFIG_MAP, diff, error: `${SECRET} is invalid` }),
    copyWritten(worker, 'budget', 'v1', { diff: [{ path: 'spec.minAvailable', from: null, to: 1 }] }),
    { type: 'ReadinessChanged', data: { ready: false, reason: 'WaitingForConfig', message } },
    buildRecorded('v1'),
    { type: 'DeploymentEdited', buildID: 'v1', data: { deployment: `${worker}-v1`, podTemplate: 'b', diff } },
  );
}

await story(s.namespace, 'orders');
await story('hidden', 'payroll');
for (const key of [`${s.namespace}/orders`, 'hidden/payroll'])
  await record.store.showFigures(
    key,
    [{ buildID: 'v1', status: 'Current', load: { pods: 1, cpu: 1, memory: 1 } }],
    1,
  );
await grant('workers', 'alice', 'temporal.io', 'workerdeployments');
await grant('budgets', 'alice', 'policy', 'poddisruptionbudgets');
await eventually(async () => (await ask('alice', OWN)).status === 200);

const LISTS = ['/v1/workers', '/v1/audit', '/v1/audit?format=csv', '/v1/audit?format=ndjson'];
const routesOf = (worker: string) =>
  ['', '?at=2100-01-01T00:00:00Z', '/history', '/explain', '/plan'].map((end) => worker + end);

test('every route of the OpenAPI document needs a token that the cluster accepts', async () => {
  for (const [path, methods] of Object.entries<object>((await api.get<any>('/openapi.json')).paths)) {
    for (const headers of [
      {},
      { authorization: 'Bearer wrong' },
      { authorization: 'Basic YTpi' },
    ] as HeadersInit[]) {
      const answer = await api.request(path.replaceAll(/[{}]/g, ''), {
        method: Object.keys(methods)[0],
        headers,
      });
      expect([path, answer.status, answer.headers.get('www-authenticate')]).toEqual([path, 401, 'Bearer']);
    }
  }
});

test('a namespace without rights answers the same whether or not anything is in it', async () => {
  const named = [...LISTS, '/v1/usage', '/v1/events/stream'].map(
    (path) => `${path}${path.includes('?') ? '&' : '?'}namespace=hidden`,
  );
  for (const path of [...routesOf(HIDDEN), ...named]) {
    const [real, imagined] = [await ask('alice', path), await ask('alice', path.replace('hidden', 'absent'))];
    expect([path, real.status]).toEqual([path, 403]);
    expect(real.text).toBe(imagined.text.replace('absent', 'hidden'));
  }
});

test('lists, exports, filters, cursors and metrics leave it out', async () => {
  for (const path of [...LISTS, '/v1/usage']) {
    expect((await ask('admin', path)).text).toContain('payroll');
    expect((await ask('alice', path)).text).toContain('orders');
    expect((await ask('alice', path)).text).not.toMatch(/hidden|payroll/);
    expect((await ask('bob', path)).text).not.toMatch(/hidden|payroll|orders/);
  }
  const nothing = { items: [], nextCursor: null };
  expect((await ask('alice', '/v1/audit?worker=payroll')).body).toEqual(nothing);
  expect((await ask('alice', '/v1/workers?name=payroll')).body).toEqual(nothing);
  expect((await ask('alice', '/v1/audit?limit=2')).body.nextCursor).toBeNull();
  const [{ id }] = (await ask('admin', `${HIDDEN}/history`)).body.items;
  expect((await ask('alice', `${OWN}/history?id=${id}`)).body).toEqual(nothing);
  expect(await api.get('/metrics')).not.toMatch(new RegExp(`hidden|payroll|orders|${s.namespace}`));
});

test("a copy's content is only for those who may get its kind", async () => {
  for (const path of [...LISTS, OWN, `${OWN}/history`, `${OWN}/explain`]) {
    expect((await ask('admin', path)).text, path).toContain(SECRET);
    expect((await ask('alice', path)).text, path).not.toContain(SECRET);
  }
  expect((await ask('alice', '/v1/audit')).body.items).toMatchObject([
    { template: 'config', outcome: 'failed', diff: [], redacted: true },
    { template: 'budget', diff: [{ to: 1 }], redacted: false },
  ]);
});

test('the stream leaves out both', async () => {
  const stream = await openEventStream(`${api.url}/v1/events/stream`, {
    ...as('alice'),
    'last-event-id': '0',
  });
  await story('hidden', 'later');
  await story(s.namespace, 'later');
  await eventually(() => stream.events.filter(({ type }) => type === 'ReadinessChanged').length === 2);
  stream.close();
  expect(JSON.stringify(stream.events)).not.toMatch(new RegExp(`hidden|${SECRET}`));
});

test('plan reads a source only if the caller may', async () => {
  await s.kube.create({ ...CONFIG_MAP, metadata: { name: 'values' }, data: { PASSWORD: SECRET } });
  const reading = (name: string) => ({
    templates: [
      {
        apiVersion: 'temporal.io/v1alpha1',
        kind: 'WorkerResourceTemplate',
        metadata: { name: 'env' },
        spec: {
          workerDeploymentRef: { name: 'orders' },
          valuesFrom: [{ configMapRef: { name } }],
          template: CONFIG_MAP,
        },
      },
    ],
  });
  for (const name of ['values', 'absent'])
    expect((await ask('alice', `${OWN}/plan`, reading(name))).status).toBe(403);
  expect(proxy.requests.filter(({ path }) => path.includes('/configmaps/'))).toEqual([]);
  expect((await ask('admin', `${OWN}/plan`, reading('values'))).text).toContain(SECRET);

  await grant('values', 'alice', '', 'configmaps', ['values']);
  await eventually(async () => {
    const { body } = await ask('alice', `${OWN}/plan`, reading('values'));
    expect(body.items).toContainEqual(expect.objectContaining({ template: 'env', diff: [], redacted: true }));
  });
});

test('without an answer from the cluster nothing is shown', async () => {
  proxy.hook = ({ path }) =>
    path.endsWith('/subjectaccessreviews') ? { action: 'answer', status: 500 } : undefined;
  for (const path of [...LISTS, OWN]) await eventually(async () => (await ask('admin', path)).status === 503);
  proxy.hook = undefined;
  expect((await ask('admin', OWN)).status).toBe(200);
});

test('a right that is taken away ends an open stream', async () => {
  const stream = await openEventStream(`${api.url}/v1/events/stream?namespace=${s.namespace}`, as('alice'));
  await s.kube.delete('RoleBinding', 'workers');
  await eventually(async () => (await ask('alice', OWN)).status === 403);
  await record(`${s.namespace}/orders`, statusChanged('v2', null, 'Inactive'));
  await eventually(() => stream.ended);
  expect(stream.events).toEqual([]);
});
