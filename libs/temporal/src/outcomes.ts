import pLimit from 'p-limit';
import type { WorkflowOutcomes } from '#contracts';
import { quoted, quotedTime, VERSION_FIELD, versionName } from './query.js';
import type { Session } from './session.js';

/** A workflow that was cancelled or terminated says nothing of its build. */
const FAILED = ['Failed', 'TimedOut'];
const ENDED = [...FAILED, 'Completed', 'ContinuedAsNew'];

/** How builds' workflows have gone, for the checks of a rollout. */
export class OutcomeReader {
  /** So a count that guards a scale-down waits behind one of these at most. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly session: Session) {}

  /** Of the workflows that began in the period. Temporal cannot group by version, so each build takes a count. */
  async workflows(
    deployment: string,
    buildIDs: readonly string[],
    { since, until }: { since: number; until?: number },
    sent: () => void,
  ): Promise<WorkflowOutcomes[]> {
    const period = `StartTime >= ${quotedTime(since)}${until === undefined ? '' : ` AND StartTime < ${quotedTime(until)}`}`;
    const counts: WorkflowOutcomes[] = [];
    for (const buildID of buildIDs) {
      const query = `${VERSION_FIELD} = ${quoted(versionName(deployment, buildID))} AND ${period}`;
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
