import pLimit from 'p-limit';
import type { Heartbeat, WorkflowOutcomes } from '#contracts';
import { toHeartbeat } from './convert.js';
import { orNull } from './errors.js';
import { quoted } from './query.js';
import type { Session } from './session.js';

/** A workflow that was cancelled or terminated says nothing of its build. */
const FAILED = ['Failed', 'TimedOut'];
const ENDED = [...FAILED, 'Completed', 'ContinuedAsNew'];

/** How builds' tasks and workflows have gone, for the checks of a rollout. */
export class OutcomeReader {
  /** So a count that guards a scale-down waits behind one of these at most. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly session: Session) {}

  /** One call for all the builds, so that their counts are of one moment. */
  async heartbeats(deployment: string, buildIDs: readonly string[], sent: () => void): Promise<Heartbeat[]> {
    const { session } = this;
    const { namespace } = session;
    const builds = buildIDs.map((buildID) => `BuildId = ${quoted(buildID)}`).join(' OR ');
    const query = `DeploymentName = ${quoted(deployment)} AND (${builds})`;
    const heartbeats: Heartbeat[] = [];
    for (let nextPageToken: Uint8Array | undefined; nextPageToken?.length !== 0;) {
      const request = { namespace, query, pageSize: 500, nextPageToken };
      const page = await session.read('ListWorkers', (s) => s.listWorkers(request), {
        sent: nextPageToken ? undefined : sent,
      });
      // The API says that lists will lose their counts, which then only a description of each worker has.
      const infos =
        page.workersInfo.length > 0
          ? page.workersInfo
          : await Promise.all(
              page.workers.map(async ({ workerInstanceKey }) => {
                const worker = { namespace, workerInstanceKey };
                return (await orNull(session.read('DescribeWorker', (s) => s.describeWorker(worker), {})))
                  ?.workerInfo;
              }),
            );
      heartbeats.push(
        ...infos.flatMap((info) => (info?.workerHeartbeat ? toHeartbeat(info.workerHeartbeat) : [])),
      );
      ({ nextPageToken } = page);
    }
    return heartbeats.toSorted((a, b) => (a.instance < b.instance ? -1 : 1));
  }

  /** Of the workflows that began in the period. Temporal cannot group by version, so each build takes a count. */
  async workflows(
    deployment: string,
    buildIDs: readonly string[],
    { since, until }: { since: number; until?: number },
    sent: () => void,
  ): Promise<WorkflowOutcomes[]> {
    const time = (at: number): string => quoted(new Date(at).toISOString());
    const period = `StartTime >= ${time(since)}${until === undefined ? '' : ` AND StartTime < ${time(until)}`}`;
    const counts: WorkflowOutcomes[] = [];
    for (const buildID of buildIDs) {
      const query = `TemporalWorkerDeploymentVersion = ${quoted(`${deployment}:${buildID}`)} AND ${period}`;
      counts.push(await this.inTurn(() => this.count(query, counts.length === 0 ? sent : undefined)));
    }
    return counts;
  }

  private async count(filter: string, sent: (() => void) | undefined): Promise<WorkflowOutcomes> {
    const { namespace, budget } = this.session;
    const request = { namespace, query: `${filter} GROUP BY ExecutionStatus` };
    await budget.counts.take();
    const { count: total, groups } = await this.session.read(
      'CountWorkflowExecutions',
      (s) => s.countWorkflowExecutions(request),
      {
        limit: budget.visibility,
        sent,
      },
    );
    const among = (statuses: string[]): number =>
      groups
        .filter(({ groupValues }) =>
          statuses.includes(String(JSON.parse(Buffer.from(groupValues?.[0]?.data ?? []).toString()))),
        )
        .reduce((sum, { count }) => sum + Number(count), 0);
    return { total: Number(total), ended: among(ENDED), failed: among(FAILED) };
  }
}
