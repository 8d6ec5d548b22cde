import type { google, temporal } from '@temporalio/proto';
import type {
  Demand,
  GateRun,
  Heartbeat,
  Outcomes,
  Routing,
  TaskQueue,
  VersionStatus,
  VersionSummary,
} from '#contracts';

// From Temporal's messages to plain data. The numbers are those of its enums.

type Summary = Pick<
  temporal.api.deployment.v1.IWorkerDeploymentVersionInfo,
  | 'deploymentVersion'
  | 'status'
  | 'drainageInfo'
  | 'createTime'
  | 'firstActivationTime'
  | 'lastCurrentTime'
  | 'lastDeactivationTime'
>;

const STATUSES: Record<number, VersionStatus> = {
  1: 'Inactive',
  2: 'Current',
  3: 'Ramping',
  4: 'Draining',
  5: 'Drained',
  6: 'Created',
};
const DRAINAGE: Record<number, VersionSummary['drainage']> = { 1: 'Draining', 2: 'Drained' };
const RUN_STATUSES: Record<number, GateRun['status']> = {
  2: 'Completed',
  3: 'Failed',
  4: 'Canceled',
  5: 'Terminated',
  7: 'TimedOut',
};
export const QUEUE_TYPES = { workflow: 1, activity: 2, nexus: 3 } as const;
export const VERSIONED = 2;

export function millis(time: google.protobuf.ITimestamp | null | undefined): number | undefined {
  const seconds = time?.seconds?.toNumber() ?? 0;
  return seconds > 0 ? seconds * 1000 + Math.floor((time?.nanos ?? 0) / 1e6) : undefined;
}

export function toRouting(config: temporal.api.deployment.v1.IRoutingConfig | null | undefined): Routing {
  return {
    current: config?.currentDeploymentVersion?.buildId || null,
    currentChangedAt: millis(config?.currentVersionChangedTime),
    ramping: config?.rampingDeploymentVersion?.buildId || null,
    // A float of 32 bits, in which 33.3 is 33.29999923706055.
    percentage: Number((config?.rampingVersionPercentage ?? 0).toFixed(4)),
    rampingChangedAt: millis(config?.rampingVersionChangedTime),
    percentageChangedAt: millis(config?.rampingVersionPercentageChangedTime),
  };
}

/** A version's metadata is never read, so its encoding does not matter. */
export function toSummary(version: Summary): VersionSummary {
  return {
    buildID: version.deploymentVersion?.buildId ?? '',
    status: STATUSES[version.status ?? 0],
    drainage: DRAINAGE[version.drainageInfo?.status ?? 0],
    drainageChangedAt: millis(version.drainageInfo?.lastChangedTime),
    createdAt: millis(version.createTime),
    firstActivatedAt: millis(version.firstActivationTime),
    lastCurrentAt: millis(version.lastCurrentTime),
    lastDeactivatedAt: millis(version.lastDeactivationTime),
  };
}

export function toTaskQueue({ name, type }: { name?: string | null; type?: number | null }): TaskQueue {
  return {
    name: name ?? '',
    type: type === QUEUE_TYPES.workflow ? 'workflow' : type === QUEUE_TYPES.activity ? 'activity' : 'nexus',
  };
}

/** The memo in which a gate workflow carries the retry annotation that it was started under. */
export const RETRY_MEMO = 'slipwayRetry';

export function toGateRun(info: temporal.api.workflow.v1.IWorkflowExecutionInfo | null | undefined): GateRun {
  const memo = info?.memo?.fields?.[RETRY_MEMO];
  return {
    runID: info?.execution?.runId ?? '',
    status: RUN_STATUSES[info?.status ?? 0] ?? 'Running',
    retry: memo ? Buffer.from(memo.data ?? []).toString() : null,
  };
}

function toOutcomes(slots: temporal.api.worker.v1.IWorkerSlotsInfo | null | undefined): Outcomes {
  return { total: slots?.totalProcessedTasks ?? 0, failed: slots?.totalFailedTasks ?? 0 };
}

export function toHeartbeat(heartbeat: temporal.api.worker.v1.IWorkerHeartbeat): Heartbeat {
  return {
    instance: heartbeat.workerInstanceKey ?? '',
    buildID: heartbeat.deploymentVersion?.buildId ?? '',
    startedAt: millis(heartbeat.startTime),
    sentAt: millis(heartbeat.heartbeatTime),
    periodMs: millis(heartbeat.elapsedSinceLastHeartbeat),
    workflowTasks: toOutcomes(heartbeat.workflowTaskSlotsInfo),
    activities: toOutcomes(heartbeat.activityTaskSlotsInfo),
    runningActivities: heartbeat.activityTaskSlotsInfo?.currentUsedSlots ?? 0,
    runningOthers:
      (heartbeat.localActivitySlotsInfo?.currentUsedSlots ?? 0) +
      (heartbeat.nexusTaskSlotsInfo?.currentUsedSlots ?? 0),
    process: heartbeat.hostInfo?.workerGroupingKey || undefined,
    taskQueue: heartbeat.taskQueue || undefined,
  };
}

/** `null` unless every queue comes with its statistics. */
export function toDemand(
  queues: temporal.api.workflowservice.v1.DescribeWorkerDeploymentVersionResponse.IVersionTaskQueue[],
): Demand | null {
  const stats = queues.flatMap((queue) => queue.stats ?? []);
  if (stats.length === 0 || stats.length < queues.length) return null;
  return {
    backlog: stats.some(({ approximateBacklogCount }) => Number(approximateBacklogCount ?? 0) > 0),
    recent: stats.some(({ tasksAddRate, tasksDispatchRate }) => Boolean(tasksAddRate || tasksDispatchRate)),
    activityQueues: queues
      .flatMap(({ type, name }) => (type === QUEUE_TYPES.activity ? (name ?? '') : []))
      .sort(),
  };
}
