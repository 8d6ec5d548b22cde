import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import proto from '@temporalio/proto';
import { buildIdPayloads, commandsFor } from './workflow-task.js';

const { QueryResultType, TaskQueueKind, VersioningBehavior, WorkerVersioningMode } =
  proto.temporal.api.enums.v1;

export interface PollerTarget {
  namespace: string;
  taskQueue: string;
  /** Omitted for an unversioned poller. */
  version?: { deploymentName: string; buildId: string };
}

const RETRY_MS = 300;
// Temporal refuses a long poll without a deadline.
const POLL_DEADLINE_MS = 70_000;

/** Bare long polls: enough to register a version and run simple workflows, at a sliver of an SDK worker's cost. */
export class LightPollers {
  private readonly connection: Connection;
  private readonly loops = new Map<string, { users: number; stop: AbortController }>();

  constructor(address: string) {
    this.connection = Connection.lazy({
      address,
      interceptors: [],
      channelArgs: { 'grpc.initial_reconnect_backoff_ms': RETRY_MS, 'grpc.max_reconnect_backoff_ms': 1000 },
    });
  }

  /** Polls until the returned function is called. Replicas of one build share a loop. */
  start(target: PollerTarget): () => void {
    const key = JSON.stringify(target);
    const loop = this.loops.get(key) ?? { users: 0, stop: new AbortController() };
    this.loops.set(key, loop);
    if (loop.users++ === 0) void this.poll(target, loop.stop.signal);
    return () => {
      if (--loop.users > 0) return;
      loop.stop.abort();
      this.loops.delete(key);
    };
  }

  async close(): Promise<void> {
    for (const { stop } of this.loops.values()) stop.abort();
    await this.connection.close();
  }

  private async poll(target: PollerTarget, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      // Like a real worker, it outlasts a missing namespace, a full deployment or a stopped server.
      await this.serveOneTask(target, signal).catch(() => sleep(RETRY_MS));
    }
  }

  private async serveOneTask(
    { namespace, taskQueue, version }: PollerTarget,
    signal: AbortSignal,
  ): Promise<void> {
    const { connection } = this;
    const service = connection.workflowService;
    const buildId = version?.buildId ?? 'unversioned';
    const caller = {
      namespace,
      identity: `light-poller@${buildId}`,
      deploymentOptions: version && {
        ...version,
        workerVersioningMode: WorkerVersioningMode.WORKER_VERSIONING_MODE_VERSIONED,
      },
    };
    const queue = { name: taskQueue, kind: TaskQueueKind.TASK_QUEUE_KIND_NORMAL };
    // A signal per call, since the client never removes the listener that it adds.
    const call = new AbortController();
    const abort = (): void => call.abort();
    signal.addEventListener('abort', abort);
    const task = await connection
      .withDeadline(Date.now() + POLL_DEADLINE_MS, () =>
        connection.withAbortSignal(call.signal, () =>
          service.pollWorkflowTaskQueue({ ...caller, taskQueue: queue }),
        ),
      )
      .finally(() => signal.removeEventListener('abort', abort));
    const { taskToken } = task;
    if (taskToken.length === 0) return;

    const resultType = QueryResultType.QUERY_RESULT_TYPE_ANSWERED;
    const answer = buildIdPayloads(buildId);
    if (task.query) {
      await service.respondQueryTaskCompleted({
        namespace,
        taskToken,
        completedType: resultType,
        queryResult: answer,
      });
      return;
    }
    await service.respondWorkflowTaskCompleted({
      ...caller,
      taskToken,
      commands: commandsFor(task, buildId),
      queryResults: Object.fromEntries(Object.keys(task.queries).map((id) => [id, { resultType, answer }])),
      versioningBehavior: version && VersioningBehavior.VERSIONING_BEHAVIOR_PINNED,
    });
  }
}
