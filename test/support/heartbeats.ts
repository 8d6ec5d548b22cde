import { msToTs } from '@temporalio/common';
import type { Scenario } from './scenario.js';
import type { TestWorker } from './workers.js';

/** Sends the heartbeats of a worker's builds, as one process of each would. */
export function heartbeatsOf(s: Scenario, worker: TestWorker) {
  const counts = new Map<string, { totalProcessedTasks: number; totalFailedTasks: number }>();
  /** Each build has run so many more activities, and so many of those have failed. */
  return (more: Record<string, [total: number, failed: number]>) => {
    const workerHeartbeat = Object.entries(more).map(([buildId, [total, failed]]) => {
      const { totalProcessedTasks = 0, totalFailedTasks = 0 } = counts.get(buildId) ?? {};
      counts.set(buildId, {
        totalProcessedTasks: totalProcessedTasks + total,
        totalFailedTasks: totalFailedTasks + failed,
      });
      return {
        workerInstanceKey: `${worker.key}:${buildId}`,
        taskQueue: worker.key,
        deploymentVersion: { deploymentName: worker.key, buildId },
        heartbeatTime: msToTs(Date.now()),
        activityTaskSlotsInfo: counts.get(buildId),
      };
    });
    return s.temporal.workflowService.recordWorkerHeartbeat({
      namespace: s.temporalNamespace,
      workerHeartbeat,
    });
  };
}
