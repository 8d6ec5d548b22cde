import pLimit from 'p-limit';
import type { Census, Refusal } from '#contracts';
import { censusTaker } from './census.js';
import { isKind } from './errors.js';
import { pinnedQuery } from './query.js';
import type { Session } from './session.js';
import { Visibility } from './visibility.js';

export interface Selection {
  buildID: string;
  /** One that `filterProblem` has passed. */
  filter: string | null;
}

function queryOf(deployment: string, { buildID, filter }: Selection): string {
  return `${pinnedQuery(deployment, buildID)}${filter === null ? '' : ` AND (${filter})`}`;
}

function asRefusal(error: unknown): Refusal {
  if (!isKind(error, 'invalid')) throw error;
  return { refused: error.message.slice(0, 500).toWellFormed() };
}

/** The workflows that hold a build. None of this guards anything, so it all waits behind the counts that do. */
export class PinnedWorkReader {
  private readonly prompt: Visibility;
  private readonly takeCensus: (query: string) => Promise<Census>;

  constructor(session: Session) {
    const spare = (): Promise<void> => session.budget.counts.takeSpare();
    // However many censuses are due, a move or a list of heartbeats waits behind one of their calls at most.
    const inTurn = pLimit(1);
    this.prompt = new Visibility(session, spare);
    this.takeCensus = censusTaker(new Visibility(session, () => inTurn(spare)));
  }

  census(deployment: string, buildID: string): Promise<Census> {
    return this.takeCensus(pinnedQuery(deployment, buildID));
  }

  matches(deployment: string, selection: Selection): Promise<{ count: number } | Refusal> {
    return this.prompt.count(queryOf(deployment, selection)).then((count) => ({ count }), asRefusal);
  }

  batch(
    deployment: string,
    { size, after, ...selection }: Selection & { size: number; after: string | null },
  ): Promise<{ runIDs: string[]; next: string | null } | Refusal> {
    return this.prompt
      .list(queryOf(deployment, selection), size, after)
      .then(({ runs, next }) => ({ runIDs: runs.map(({ runID }) => runID), next }), asRefusal);
  }
}
