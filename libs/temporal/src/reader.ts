import type {
  Demand,
  DeploymentDescription,
  GateRun,
  QueuePollers,
  Routing,
  VersionDescription,
  VersionSummary,
} from '#contracts';
import { sleep } from '#platform';
import { QUEUE_TYPES, toDemand, toGateRun, toRouting, toSummary, toTaskQueue, VERSIONED } from './convert.js';
import { isKind, orNull } from './errors.js';
import { HeartbeatReader } from './heartbeats.js';
import { OutcomeReader } from './outcomes.js';
import { PinnedCounter } from './pinned-counter.js';
import { PinnedWorkReader } from './pinned-work.js';
import type { Session } from './session.js';

const SECOND_CHANCE_MS = 2000;

/** What a list shows of a deployment. It can lag, so it is only a reason to describe. */
export interface DeploymentHint {
  routing: Routing;
  latest: VersionSummary | undefined;
}

export class TemporalReader {
  readonly outcomes: OutcomeReader;
  readonly heartbeats: HeartbeatReader;
  readonly pinnedWork: PinnedWorkReader;
  private readonly counter: PinnedCounter;
  private readonly namespace: string;

  constructor(private readonly session: Session) {
    this.outcomes = new OutcomeReader(session);
    this.heartbeats = new HeartbeatReader(session);
    this.pinnedWork = new PinnedWorkReader(session);
    this.counter = new PinnedCounter(session);
    this.namespace = session.namespace;
  }

  async listDeployments(): Promise<Map<string, DeploymentHint>> {
    const hints = new Map<string, DeploymentHint>();
    for (let nextPageToken: Uint8Array | undefined; nextPageToken?.length !== 0;) {
      const request = { namespace: this.namespace, pageSize: 1000, nextPageToken };
      const page = await this.session.read('ListWorkerDeployments', (s) => s.listWorkerDeployments(request), {
        limit: this.session.budget.visibility,
      });
      // Emptied, since a finished HTTP/2 stream keeps its answer until a full collection, and would cause most of those.
      for (const { name, routingConfig, latestVersionSummary } of page.workerDeployments.splice(0)) {
        hints.set(name ?? '', {
          routing: toRouting(routingConfig),
          latest: latestVersionSummary ? toSummary(latestVersionSummary) : undefined,
        });
      }
      ({ nextPageToken } = page);
    }
    return hints;
  }

  async describeDeployment(deploymentName: string, sent: () => void): Promise<DeploymentDescription | null> {
    const request = { namespace: this.namespace, deploymentName };
    const answer = await orNull(
      this.session.read('DescribeWorkerDeployment', (s) => s.describeWorkerDeployment(request), { sent }),
    );
    const info = answer?.workerDeploymentInfo;
    if (!info) return null;
    return {
      routing: toRouting(info.routingConfig),
      versions: (info.versionSummaries ?? [])
        .map(toSummary)
        .toSorted((a, b) => (a.buildID < b.buildID ? -1 : 1)),
      manager: info.managerIdentity ?? '',
      lastModifier: info.lastModifierIdentity ?? '',
      conflictToken: Buffer.from(answer.conflictToken).toString('base64'),
    };
  }

  async describeVersion(
    deploymentName: string,
    buildId: string,
    sent: () => void,
  ): Promise<VersionDescription | null> {
    const request = { namespace: this.namespace, deploymentVersion: { deploymentName, buildId } };
    const answer = await orNull(
      this.session.read(
        'DescribeWorkerDeploymentVersion',
        (s) => s.describeWorkerDeploymentVersion(request),
        { sent },
      ),
    );
    const info = answer?.workerDeploymentVersionInfo;
    if (!info) return null;
    const queues =
      answer.versionTaskQueues.length > 0 ? answer.versionTaskQueues : (info.taskQueueInfos ?? []);
    const taskQueues = queues
      .map(toTaskQueue)
      .toSorted((a, b) => (`${a.name} ${a.type}` < `${b.name} ${b.type}` ? -1 : 1));
    return { ...toSummary(info), taskQueues };
  }

  /** A failure wakes the build, so a version that is busy for a moment is asked once more. */
  async demand(deploymentName: string, buildId: string, sent: () => void): Promise<Demand | null> {
    const { namespace, session } = this;
    const request = { namespace, deploymentVersion: { deploymentName, buildId }, reportTaskQueueStats: true };
    const ask = async (): Promise<Demand | null> => {
      await session.budget.demands.take();
      const call = session.read(
        'DescribeWorkerDeploymentVersion',
        (s) => s.describeWorkerDeploymentVersion(request),
        { sent },
      );
      return toDemand((await orNull(call))?.versionTaskQueues ?? []);
    };
    return ask().catch((error: unknown) => {
      if (!isKind(error, 'unavailable')) throw error;
      return sleep(SECOND_CHANCE_MS).then(ask);
    });
  }

  async pollers(deploymentName: string, buildId: string, sent: () => void): Promise<QueuePollers[]> {
    const version = await this.describeVersion(deploymentName, buildId, sent);
    return Promise.all(
      (version?.taskQueues ?? []).map(async (queue) => {
        const request = {
          namespace: this.namespace,
          taskQueue: { name: queue.name },
          taskQueueType: QUEUE_TYPES[queue.type],
        };
        const { pollers } = await this.session.read(
          'DescribeTaskQueue',
          (s) => s.describeTaskQueue(request),
          { sent },
        );
        const options = pollers.map(({ deploymentOptions }) => deploymentOptions);
        return {
          queue,
          versioned: options.some((own) => own?.deploymentName === deploymentName && own.buildId === buildId),
          unversioned: options.some((own) => Number(own?.workerVersioningMode) !== VERSIONED),
        };
      }),
    );
  }

  countPinned(
    deploymentName: string,
    buildID: string,
    except: readonly string[],
    sent: () => void,
  ): Promise<number> {
    return this.counter.count(deploymentName, buildID, except, sent);
  }

  async describeGate(workflowId: string, sent: () => void): Promise<GateRun | null> {
    const request = { namespace: this.namespace, execution: { workflowId } };
    const answer = await orNull(
      this.session.read('DescribeWorkflowExecution', (s) => s.describeWorkflowExecution(request), { sent }),
    );
    return answer && toGateRun(answer.workflowExecutionInfo);
  }
}
