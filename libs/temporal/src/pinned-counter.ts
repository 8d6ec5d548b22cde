import { isAmong, OPEN_AND_PINNED, quoted, VERSION_FIELD, versionName } from './query.js';
import type { Session } from './session.js';

const MAX_BATCH = 200;

interface Request {
  version: string;
  /** IDs of workflows that do not count. */
  except: readonly string[];
  sent: () => void;
  resolve: (count: number) => void;
  reject: (error: unknown) => void;
}

/**
 * Counts the open workflows that are pinned to versions. With one count a second for a whole namespace,
 * versions are asked about together: the sum is nearly always 0, and otherwise the batch is halved.
 */
export class PinnedCounter {
  private readonly batches: Request[][] = [];
  private gathering: Request[] | undefined;
  /** Versions that had workflows when last counted, and would only split a batch. */
  private readonly busy = new Set<string>();
  private draining = false;

  constructor(private readonly session: Session) {}

  count(deployment: string, buildID: string, except: readonly string[], sent: () => void): Promise<number> {
    return new Promise((resolve, reject) => {
      const request = { version: versionName(deployment, buildID), except, sent, resolve, reject };
      if (this.busy.has(request.version)) this.batches.push([request]);
      else if (this.gathering && this.gathering.length < MAX_BATCH) this.gathering.push(request);
      else this.batches.push((this.gathering = [request]));
      if (!this.draining) void this.drain();
    });
  }

  private async drain(): Promise<void> {
    this.draining = true;
    while (this.batches.length > 0) {
      await this.session.budget.counts.take();
      const batch = this.batches.shift() ?? [];
      if (batch === this.gathering) this.gathering = undefined;
      await this.settle(batch).catch((error: unknown) => {
        for (const { reject } of batch) reject(error);
      });
    }
    this.draining = false;
  }

  private async settle(batch: Request[]): Promise<void> {
    const versions = [...new Set(batch.map(({ version }) => version))];
    const { namespace, budget } = this.session;
    const except = [...new Set(batch.flatMap((request) => request.except))];
    const query =
      `${isAmong(VERSION_FIELD, versions)} AND ${OPEN_AND_PINNED}` +
      (except.length > 0 ? ` AND WorkflowId NOT IN (${except.map(quoted).join(', ')})` : '');
    const answer = await this.session.read(
      'CountWorkflowExecutions',
      (s) => s.countWorkflowExecutions({ namespace, query }),
      { limit: budget.visibility, sent: () => batch.forEach(({ sent }) => sent()) },
    );
    const count = Number(answer.count);
    if (count > 0 && versions.length > 1) {
      const half = new Set(versions.slice(0, versions.length / 2));
      this.batches.push(
        batch.filter(({ version }) => half.has(version)),
        batch.filter(({ version }) => !half.has(version)),
      );
      return;
    }
    for (const { version, resolve } of batch) {
      if (count > 0) this.busy.add(version);
      else this.busy.delete(version);
      resolve(count);
    }
  }
}
