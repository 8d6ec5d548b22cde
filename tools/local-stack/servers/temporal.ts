import { join } from 'node:path';
import { Connection } from '@temporalio/client';
import { msToNumber, msToTs, type Duration } from '@temporalio/common';
import { logToStderr } from '../system/binaries.js';
import { eventually } from '../system/eventually.js';
import { freeAddress, freePort, LOOPBACK } from '../system/ports.js';
import { LOST_TASK_CONFIG, lossIn, retryStartedActivities } from './lost-activities.js';
import { defineServer, type Server } from './server.js';

export interface TemporalOptions {
  /** Created beside `default`. */
  namespaces?: string[];
  /** Laid over the defaults, which drain a version in a second or two. */
  dynamicConfig?: Record<string, string | number | boolean>;
}

export interface Temporal {
  server: Server;
  address: string;
  metricsUrl: string;
}

const POLLER_TTL = 'matching.PollerHistoryTTL';

const DYNAMIC_CONFIG = {
  'matching.wv.VersionDrainageStatusVisibilityGracePeriod': '1s',
  'matching.wv.VersionDrainageStatusRefreshInterval': '1s',
  [POLLER_TTL]: '5s',
  // With one partition, a lone poller sees every task at once.
  'matching.numTaskqueueReadPartitions': 1,
  'matching.numTaskqueueWritePartitions': 1,
  'system.namespaceCacheRefreshInterval': '1s',
  // At its default of 1s, a deployment cannot be described for that long after each change.
  'history.workflowIdReuseMinimalInterval': '0s',
  ...LOST_TASK_CONFIG,
};

export async function prepareTemporal(directory: string, options: TemporalOptions = {}): Promise<Temporal> {
  const port = await freePort();
  const address = `${LOOPBACK}:${port}`;
  const metrics = new URL(`http://${await freeAddress()}/metrics`);
  const chosen = { ...DYNAMIC_CONFIG, ...options.dynamicConfig };
  const config = { 'matching.longPollExpirationInterval': pollLength(chosen[POLLER_TTL]), ...chosen };
  const server = defineServer('temporal', directory, {
    args: [
      'server',
      'start-dev',
      '--headless',
      `--ip=${LOOPBACK}`,
      `--port=${port}`,
      `--http-port=${await freePort()}`,
      `--metrics-port=${metrics.port}`,
      `--db-filename=${join(directory, 'temporal.db')}`,
      '--sqlite-pragma=journal_mode=WAL',
      '--sqlite-pragma=synchronous=OFF',
      '--log-level=error',
      ...(options.namespaces ?? []).map((name) => `--namespace=${name}`),
      ...Object.entries(config).map(
        ([key, value]) => `--dynamic-config-value=${key}=${JSON.stringify(value)}`,
      ),
    ],
    ready: () => withConnection(address, (connection) => probeNamespace(connection, 'default')),
    onLogLine: (line) => mendLoss(address, line),
  });
  return { server, address, metricsUrl: metrics.href };
}

function mendLoss(address: string, line: string): void {
  const workflow = lossIn(line);
  if (!workflow) return;
  logToStderr(`Temporal lost an activity of its own, which is now retried: ${line}`);
  withConnection(address, (connection) => retryStartedActivities(connection, workflow)).catch(
    (error: Error) => logToStderr(`  The retry failed: ${error.message}`),
  );
}

/** Resolves once the new namespace can be used. */
export function createTemporalNamespace(address: string, namespace: string): Promise<void> {
  return withConnection(address, async (connection) => {
    await connection.workflowService.registerNamespace({
      namespace,
      workflowExecutionRetentionPeriod: msToTs('1 day'),
    });
    await eventually(() => probeNamespace(connection, namespace), { what: `namespace ${namespace}` });
  });
}

/** Passes through the frontend, visibility and matching services. */
async function probeNamespace(connection: Connection, namespace: string): Promise<void> {
  await connection.withDeadline(Date.now() + 3000, async () => {
    await connection.workflowService.listWorkerDeployments({ namespace });
    await connection.workflowService.describeTaskQueue({ namespace, taskQueue: { name: 'probe' } });
  });
}

async function withConnection(
  address: string,
  use: (connection: Connection) => Promise<void>,
): Promise<void> {
  // The default interceptor retries with a back-off that would outlast the server's start.
  const connection = Connection.lazy({ address, interceptors: [] });
  try {
    await use(connection);
  } finally {
    await connection.close();
  }
}

/** Temporal forgets a poller whose poll outlasts the TTL, so polls must end well before that. */
function pollLength(ttl: string): string {
  if (!/^\d+(ms|s|m|h)$/.test(ttl)) throw new Error(`${POLLER_TTL} must look like 5s or 5m, not ${ttl}`);
  return `${Math.min(Math.round(msToNumber(ttl as Duration) / 2), 60_000)}ms`;
}
