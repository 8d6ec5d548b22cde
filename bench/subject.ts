import { readFile } from 'node:fs/promises';
import * as local from '../tools/local-stack/index.js';
import { tally } from './report.js';

export const CONTROLLER_NAMESPACE = 'bench-system';
const TICKS_PER_SECOND = 100;

export interface Usage {
  cpuSeconds: number;
  residentMb: number;
  peakMb: number;
}

/** From Linux's own accounting of a process. */
export async function usageOf(pid: number | undefined): Promise<Usage> {
  const [stat, status] = await Promise.all(
    ['stat', 'status'].map((file) => readFile(`/proc/${pid}/${file}`, 'utf8')),
  );
  const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ') ?? [];
  const megabytes = (name: string): number =>
    (Number(new RegExp(`${name}:\\s+(\\d+)`).exec(status ?? '')?.[1]) * 1024) / 1e6;
  return {
    cpuSeconds: (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND,
    residentMb: megabytes('VmRSS'),
    peakMb: megabytes('VmHWM'),
  };
}

/** The controller under test: any command that takes the flags and variables which these controllers share. */
export async function startSubject(stack: local.Stack, command: string): Promise<local.ManagedProcess> {
  const health = await local.freeAddress();
  const flags = `--health-probe-bind-address=${health} --metrics-bind-address=${await local.freeAddress()}`;
  const env = local.isolatedEnv(stack.directory, {
    DATABASE_URL: stack.databaseUrl,
    REDIS_URL: stack.redisUrl,
    KUBECONFIG: await local.writeKubeconfig(stack.cluster, { user: 'slipway' }),
    POD_NAMESPACE: CONTROLLER_NAMESPACE,
  });
  const subject = local.startProcess('sh', ['-c', `exec ${command} ${flags}`], {
    name: 'the controller',
    env,
  });
  await subject.waitUntil(async () => (await fetch(`http://${health}/readyz`)).ok);
  return subject;
}

const READ =
  /^(DescribeWorkerDeployment|ListWorker|CountWorkflowExecutions|ListWorkflowExecutions|DescribeTaskQueue|DescribeWorkflowExecution)/;

export const VISIBILITY = /^(ListWorker|ListWorkflowExecutions|CountWorkflowExecutions)/;

/** The reads that Temporal's frontend has served so far, by its own metrics. */
export async function temporalReads({ temporalMetricsUrl }: local.Stack, operations = READ): Promise<number> {
  const lines = (await (await fetch(temporalMetricsUrl)).text()).split('\n');
  return lines
    .filter(
      (line) =>
        line.startsWith('service_requests{') &&
        line.includes('service_name="frontend"') &&
        line.includes('namespace="bench'),
    )
    .filter((line) => operations.test(/operation="(\w+)"/.exec(line)?.[1] ?? ''))
    .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
}

/** Each by its verb and resource, oldest first, from the API server's own audit log. */
export async function kubernetesWrites({ cluster }: local.Stack): Promise<string[]> {
  const writes = await local.readApiWrites(cluster, { user: 'slipway' });
  return writes.map(
    ({ verb, resource, subresource }) => `${verb} ${resource}${subresource ? `/${subresource}` : ''}`,
  );
}

/** Each by its type, oldest first. Empty for a controller that keeps none. */
async function recordedEvents({ databaseUrl }: local.Stack): Promise<string[]> {
  const [table] = await local.sql<{ found: boolean }>(
    databaseUrl,
    "SELECT to_regclass('events') IS NOT NULL AS found",
  );
  if (!table?.found) return [];
  const events = await local.sql<{ type: string }>(databaseUrl, 'SELECT type FROM events ORDER BY position');
  return events.map(({ type }) => type);
}

/** Call the result to get what the controller has written and recorded since. */
export async function watchActivity(stack: local.Stack): Promise<() => Promise<string>> {
  const read = (): Promise<[string[], string[]]> =>
    Promise.all([kubernetesWrites(stack), recordedEvents(stack)]);
  const [written, recorded] = (await read()).map(({ length }) => length);
  return async () => {
    const [writes, events] = await read();
    return `${tally(writes.slice(written), 'Kubernetes writes')}, ${tally(events.slice(recorded), 'events')}`;
  };
}
