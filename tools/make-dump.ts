// Runs a rollout with the built services, and stores the database and what the API said of it for
// test/stored-data.test.ts. Run it once for each release: npx tsx tools/make-dump.ts
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import * as local from './local-stack/index.js';

const WORKER = '/v1/namespaces/default/workers/orders';

const manifests = (address: string, tag: string): string => `
apiVersion: temporal.io/v1alpha1
kind: Connection
metadata: {name: temporal}
spec: {hostPort: "${address}"}
---
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata: {name: config}
spec:
  workerDeploymentRef: {name: orders}
  template: {apiVersion: v1, kind: ConfigMap, data: {BUILD: "{{temporal_worker_build_id}}"}}
---
apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata: {name: strict}
spec:
  workerDeploymentRef: {name: orders}
  versionStatuses: [Current]
  template: {apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1, selector: {matchLabels: {}}}}
---
apiVersion: temporal.io/v1alpha1
kind: WorkerDeployment
metadata: {name: orders}
spec:
  workerOptions: {connectionRef: {name: temporal}, temporalNamespace: default}
  rollout: {strategy: AllAtOnce, gate: {workflowType: smoke}}
  sunset: {scaledownDelay: 0s, deleteDelay: 0s}
  template:
    spec:
      containers:
        - {name: worker, image: "example.test/worker:${tag}", envFrom: [{configMapRef: {name: "wrt:config"}}]}
`;

async function rollOut({ kube, databaseUrl, temporalAddress }: local.Stack): Promise<void> {
  const recorded = (condition: string): Promise<unknown> =>
    local.eventually(
      async () => (await local.sql(databaseUrl, `SELECT FROM events WHERE ${condition}`)).length > 0,
      { what: condition },
    );
  await kube.applyYaml(manifests(temporalAddress, 'v1'));
  await recorded(`data->>'to' = 'Current'`);
  await local.eventually(async () => (await kube.list('PodDisruptionBudget')).length > 0);
  await kube.delete('PodDisruptionBudget');
  await recorded(`type = 'DriftDetected'`);
  await kube.applyYaml(manifests(temporalAddress, 'v2'));
  await recorded(`type = 'VersionStatusChanged' AND data->>'to' IS NULL`);
}

async function ask(api: local.Api): Promise<Record<string, unknown>> {
  const history = `${WORKER}/history?limit=1000`;
  const { items } = await api.get<{ items: { occurredAt: string }[] }>(history);
  const midway = items[Math.floor(items.length / 2)]?.occurredAt;
  const answers: Record<string, unknown> = {};
  for (const path of [history, '/v1/audit?limit=1000', WORKER, `${WORKER}?at=${midway}`])
    answers[path] = await api.get(path);
  return answers;
}

async function dump(databaseUrl: string): Promise<string> {
  const args = ['--inserts', '--no-owner', '--no-privileges', databaseUrl];
  const text = await local.runOk(await local.postgresTool('pg_dump'), args);
  // Without psql's commands and one server version's settings, any client can load it into any Postgres.
  return text.replaceAll(/^(--|\\|SET ).*\n/gm, '').replaceAll(/\n+/g, '\n');
}

const { version } = JSON.parse(await readFile(new URL('../package.json', import.meta.url), 'utf8')) as {
  version: string;
};
const folder = new URL(`../test/fixtures/stored-data/${version}/`, import.meta.url);
const stack = await local.startStack({ crds: await local.slipwayCrds() });
try {
  const args = ['--namespace', 'default', '--temporal-resync-interval', '500ms'];
  const controller = await local.startController({ ...stack.info, args });
  await rollOut(stack).finally(() => controller.stop());
  await local.sql(stack.databaseUrl, 'UPDATE lease SET holder = NULL');
  const api = await local.startApi(stack.info);
  const answers = await ask(api).finally(() => api.stop());
  await mkdir(folder, { recursive: true });
  await writeFile(new URL('dump.sql', folder), await dump(stack.databaseUrl));
  const lines = Object.entries(answers).map((answer) => `${JSON.stringify(answer)}\n`);
  await writeFile(new URL('answers.ndjson', folder), lines.join(''));
  process.stdout.write(`Wrote ${folder.pathname}\n`);
} finally {
  await stack.stop();
}
