import { randomBytes } from 'node:crypto';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { afterAll, beforeEach, inject } from 'vitest';
import * as local from '../../tools/local-stack/index.js';
import { commands } from './commands.js';
import { services } from './services.js';

/** One test file's share of a stack. */
export interface Sandbox {
  stack: local.StackInfo;
  namespace: string;
  temporalNamespace: string;
  databaseUrl: string;
  redisUrl: string;
  /** A scratch directory, and the home of every child process. */
  directory: string;
  /** Adds a step to the clean-up, which runs last to first. */
  defer: (cleanUp: () => unknown) => void;
}

export type Scenario = Awaited<ReturnType<typeof openScenario>>;

/**
 * Await it at the top of a test file or `describe` block. It ends with that, and a failed test
 * prints what the services and Temporal last logged.
 */
export async function scenario(stack: local.StackInfo = inject('stack')): Promise<Scenario> {
  const opened = await openScenario(stack);
  beforeEach(({ onTestFailed }) => onTestFailed(opened.printOutput));
  afterAll(opened.close);
  return opened;
}

/** For a scenario that lasts one test; the caller closes it. */
export async function openScenario(stack: local.StackInfo = inject('stack')) {
  const cleanUps: (() => unknown)[] = [];
  const sandbox = await createSandbox(stack, (cleanUp) => void cleanUps.push(cleanUp));
  const { namespace, temporalNamespace, databaseUrl, redisUrl, defer } = sandbox;
  const { cluster, temporalAddress } = stack;

  function closing<T extends { close: () => unknown }>(resource: T): T {
    defer(() => resource.close());
    return resource;
  }
  const kubeAs = (access: local.Access) => closing(local.kubeClient(cluster, { namespace, ...access }));
  const kube = kubeAs({ user: 'admin' });
  await kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
  // Only the pods cost anything once the file has ended. The namespace stays, since finalizers would hold it.
  defer(() => kube.delete('Deployment'));

  const connection = closing(Connection.lazy({ address: temporalAddress }));
  function clientOf(temporalNamespace: string): Client {
    const client = new Client({ connection, namespace: temporalNamespace });
    defer(() => endWorkflows(client));
    return client;
  }
  const pollers = closing(new local.LightPollers(temporalAddress));

  return {
    ...sandbox,
    ...services(sandbox),
    ...(await commands(sandbox)),
    temporalAddress,
    kube,
    kubeAs,
    kubeconfig: (access: local.Access = {}) => local.writeKubeconfig(cluster, { namespace, ...access }),
    temporal: clientOf(temporalNamespace),
    /** To lay over the scenario, for a worker that should not share a budget of requests with the others. */
    async otherTemporalNamespace(suffix: string) {
      const other = `${temporalNamespace}-${suffix}`;
      await local.createTemporalNamespace(temporalAddress, other);
      return { temporalNamespace: other, temporal: clientOf(other) };
    },
    /** A poller with no pod, unversioned unless a version is given. Returns the way to stop it. */
    startPoller: (taskQueue: string, version?: local.PollerTarget['version']) =>
      pollers.start({ namespace: temporalNamespace, taskQueue, version }),
    sql: (text: string, values?: unknown[]) => local.sql<any>(databaseUrl, text, values),
    redis: (command: string, ...args: string[]) => local.redisCommand(redisUrl, command, ...args),
    /** From the API server's own audit log; by default, what `slipway` wrote in this namespace. */
    apiWrites: (filter: local.ApiWriteFilter = {}) =>
      local.readApiWrites(cluster, { user: 'slipway', namespace, ...filter }),
    tcpProxy: async (target: string) => closing(await local.startTcpProxy(target)),
    temporalProxy: async (options?: local.GrpcProxyOptions) =>
      closing(await local.startGrpcProxy(temporalAddress, options)),
    /** With a kubeconfig that reaches it as `slipway`. */
    async kubeProxy() {
      const proxy = closing(await local.startKubeProxy(cluster));
      const kubeconfig = await local.writeKubeconfig(cluster, { user: 'slipway', server: proxy.url });
      return Object.assign(proxy, { kubeconfig });
    },
    async close(this: void): Promise<void> {
      const failures: unknown[] = [];
      for (const cleanUp of cleanUps.splice(0).reverse()) {
        try {
          await cleanUp();
        } catch (error) {
          failures.push(error);
        }
      }
      if (failures.length > 0) throw new AggregateError(failures, 'The scenario was not fully cleaned up');
    },
  };
}

/** Temporal would go on counting them every second, for as long as the stack runs. */
async function endWorkflows({ workflow }: Client): Promise<void> {
  for await (const { workflowId } of workflow.list({ query: "ExecutionStatus = 'Running'" }))
    await workflow
      .getHandle(workflowId)
      .terminate()
      .catch(() => {});
}

async function createSandbox(stack: local.StackInfo, defer: Sandbox['defer']): Promise<Sandbox> {
  const id = randomBytes(3).toString('hex');
  const namespace = `test-${id}`;
  // Unlike the Kubernetes one, so that mixing the two up fails a test.
  const temporalNamespace = `temporal-${id}`;
  const directory = join(stack.directory, namespace);
  const [databaseUrl, redisDatabase] = await Promise.all([
    local.createDatabase(stack.databaseUrl, `test_${id}`),
    // Database 0 holds the counter, which test files in different processes share.
    local.redisCommand(stack.redisUrl, 'INCR', 'scenarios'),
    local.createTemporalNamespace(stack.temporalAddress, temporalNamespace),
    mkdir(directory),
  ]);
  const redisUrl = `${stack.redisUrl}/${Number(redisDatabase)}`;
  return { stack, namespace, temporalNamespace, databaseUrl, redisUrl, directory, defer };
}
