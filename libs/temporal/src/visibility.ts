import { millis } from './convert.js';
import type { Session } from './session.js';

export interface Run {
  workflowID: string;
  runID: string;
  type: string;
  startedAt: number;
}

export interface RunPage {
  /** The latest to start come first. */
  runs: Run[];
  /** Base64, and `null` on the last page. */
  next: string | null;
}

/** Lists and counts of workflows, each when `turn` lets it. */
export class Visibility {
  constructor(
    private readonly session: Session,
    private readonly turn: () => Promise<void>,
  ) {}

  async list(query: string, pageSize: number, after: string | null = null): Promise<RunPage> {
    const { namespace, budget } = this.session;
    const request = { namespace, query, pageSize, nextPageToken: Buffer.from(after ?? '', 'base64') };
    await this.turn();
    const page = await this.session.read('ListWorkflowExecutions', (s) => s.listWorkflowExecutions(request), {
      limit: budget.visibility,
    });
    const runs = page.executions.splice(0).map(({ execution, type, startTime }) => ({
      workflowID: execution?.workflowId ?? '',
      runID: execution?.runId ?? '',
      type: type?.name ?? '',
      startedAt: millis(startTime) ?? 0,
    }));
    return { runs, next: Buffer.from(page.nextPageToken).toString('base64') || null };
  }

  async count(query: string): Promise<number> {
    const { namespace, budget } = this.session;
    await this.turn();
    const answer = await this.session.read(
      'CountWorkflowExecutions',
      (s) => s.countWorkflowExecutions({ namespace, query }),
      { limit: budget.visibility },
    );
    return Number(answer.count);
  }
}
