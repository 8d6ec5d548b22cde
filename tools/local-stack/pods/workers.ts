import { once } from 'node:events';
import type { Environment } from './environment.js';
import type { ExampleImage, Launch } from './example-image.js';
import type { LightPollers } from './light-pollers.js';

const EXAMPLE_IMAGE = /(^|\/)slipway-example-worker:/;

/** Runs a pod's worker until the signal says that the pod is gone. Throws if the worker ends first. */
export async function runWorker(launch: Launch, pollers: LightPollers, example: ExampleImage): Promise<void> {
  const { env, image, signal, onReady } = launch;
  signal.throwIfAborted();
  if (EXAMPLE_IMAGE.test(image) && !env.POD_RUNNER) return example.run(launch);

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
