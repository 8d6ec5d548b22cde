import { once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { isolatedEnv, startProcess } from '../system/process.js';
import type { Environment } from './environment.js';
import type { LightPollers } from './light-pollers.js';

export interface Launch {
  /** Names the log file. */
  name: string;
  image: string;
  env: Environment;
  signal: AbortSignal;
  onReady: () => Promise<void>;
}

const EXAMPLE_IMAGE = /(^|\/)slipway-example-worker:/;
const EXAMPLE_MAIN = fileURLToPath(new URL('../../../examples/worker/main.ts', import.meta.url));
const TSX = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;

/** Runs a pod's worker until the signal says that the pod is gone. Throws if the worker ends first. */
export async function runWorker(launch: Launch, pollers: LightPollers, directory: string): Promise<void> {
  const { env, image, signal, onReady } = launch;
  signal.throwIfAborted();
  if (EXAMPLE_IMAGE.test(image) && !env.POD_RUNNER) return runExampleWorker(launch, directory);

  const gone = once(signal, 'abort');
  const stops = env.POD_RUNNER ? [] : startPollers(env, pollers);
  try {
    if (env.POD_RUNNER !== 'never-ready') await onReady();
    await gone;
  } finally {
    for (const stop of stops) stop();
  }
}

/** `TEMPORAL_ADDRESS` is ignored, so that a pod registers even when that is a proxy which is failing on purpose. */
function startPollers(env: Environment, pollers: LightPollers): (() => void)[] {
  const { TEMPORAL_NAMESPACE: namespace, TEMPORAL_DEPLOYMENT_NAME: deploymentName } = env;
  const { TEMPORAL_WORKER_BUILD_ID: buildId, TASK_QUEUE: queues = deploymentName } = env;
  if (!namespace || !queues) return [];
  const version = deploymentName && buildId ? { deploymentName, buildId } : undefined;
  return queues.split(',').map((queue) => pollers.start({ namespace, taskQueue: queue.trim(), version }));
}

async function runExampleWorker({ name, env, signal, onReady }: Launch, directory: string): Promise<void> {
  const worker = startProcess(process.execPath, ['--import', TSX, EXAMPLE_MAIN], {
    name,
    env: isolatedEnv(directory, env),
    onOutput: (text) => appendFileSync(join(directory, `pod-${name}.log`), text),
  });
  const stop = (): void => void worker.stop(3000);
  signal.addEventListener('abort', stop);
  try {
    await worker.waitUntil(() => worker.output().includes('Polling task queue'));
    await onReady();
    await worker.exit;
    if (!signal.aborted) throw new Error(`The worker ended: ${worker.tail(5)}`);
  } finally {
    signal.removeEventListener('abort', stop);
    await worker.kill();
  }
}
