import { fileURLToPath } from 'node:url';
import { NativeConnection, Runtime, Worker } from '@temporalio/worker';
import * as activities from './activities.js';

/** Slipway sets these on every container of a worker. */
function injected(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set`);
  return value;
}

const taskQueue = process.env.TASK_QUEUE ?? 'orders';
/** What `bundle.ts` wrote. */
const codePath = process.env.WORKFLOW_BUNDLE;
const version = {
  deploymentName: injected('TEMPORAL_DEPLOYMENT_NAME'),
  buildId: injected('TEMPORAL_WORKER_BUILD_ID'),
};

// A rollout's checks read the heartbeats, which by default come only once a minute.
Runtime.install({ workerHeartbeatInterval: '5s' });

const connection = await NativeConnection.connect({ address: injected('TEMPORAL_ADDRESS') });
const worker = await Worker.create({
  connection,
  namespace: injected('TEMPORAL_NAMESPACE'),
  taskQueue,
  ...(codePath
    ? { workflowBundle: { codePath } }
    : { workflowsPath: fileURLToPath(new URL('workflows.ts', import.meta.url)) }),
  activities,
  workerDeploymentOptions: { version, useWorkerVersioning: true, defaultVersioningBehavior: 'PINNED' },
});

console.log(`Polling task queue ${taskQueue} as build ${version.buildId}`);
await worker.run();
await connection.close();
