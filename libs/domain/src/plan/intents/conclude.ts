import { type BatchResult, type DomainEvent, type Fact, type Failure, Kinds, type Written } from '#contracts';
import { SLIPWAY } from '../../model/cause.js';
import type { Attempt } from '../../model/snapshot.js';
import type { OpenIntent, WorkerState } from '../../model/state.js';

export type Outcome =
  | { result: 'succeeded'; written: Written | null; batch?: BatchResult }
  | { result: 'failed'; failure: Failure }
  /** A precondition failed: the intent was about something that has changed. */
  | { result: 'superseded'; reason: string };

/** It takes pods or a version away, so it is carried out only just after the leader has checked for work. */
export function isDestructive({ operation, resource }: OpenIntent): boolean {
  if (operation.type === 'scale') return operation.to < operation.from;
  return (
    operation.type === 'deleteVersion' ||
    (operation.type === 'delete' && resource.kind === Kinds.Deployment.kind)
  );
}

/** A batch is not tried again for the workflows that Temporal refuses to move. */
function factsOfBatch({ id: intent, operation }: OpenIntent, batch: BatchResult): Fact[] {
  if (operation.type !== 'moveWorkflows') return [];
  const { command, next, runIDs } = operation;
  const [first] = batch.failures;
  const message = `${batch.failures.length} of ${runIDs.length} were not moved. Run ${first?.runID}: ${first?.message}`;
  return [
    first
      ? { type: 'ActionFailed', data: { intent, failure: { code: 'Refused', message }, final: true } }
      : { type: 'ActionSucceeded', data: { intent, written: null } },
    { type: 'WorkflowsMoved', data: { ...batch, command, next } },
  ];
}

function factsOf(open: OpenIntent, outcome: Outcome): Fact[] {
  const { id: intent, failure: before } = open;
  switch (outcome.result) {
    case 'succeeded':
      if (outcome.batch) return factsOfBatch(open, outcome.batch);
      return [{ type: 'ActionSucceeded', data: { intent, written: outcome.written } }];
    case 'superseded':
      return [{ type: 'ActionSuperseded', data: { intent, reason: outcome.reason } }];
    case 'failed': {
      const { failure } = outcome;
      const repeated =
        before?.code === failure.code &&
        (failure.code === 'Unavailable' || before.message === failure.message);
      return repeated ? [] : [{ type: 'ActionFailed', data: { intent, failure, final: false } }];
    }
  }
}

/** What an executor records of the intents that it tried. */
export function conclude(
  state: WorkerState,
  before: readonly Attempt[],
  outcomes: ReadonlyMap<number, Outcome>,
  now: number,
): { events: DomainEvent[]; attempts: Attempt[] } {
  const events: DomainEvent[] = [];
  const attempts: Attempt[] = [];
  for (const intent of state.intents) {
    const outcome = outcomes.get(intent.id);
    const tried = before.find((attempt) => attempt.intent === intent.id);
    for (const fact of outcome ? factsOf(intent, outcome) : []) {
      const version = state.version + events.length + 1;
      events.push({ ...fact, version, buildID: intent.buildID, occurredAt: now, actor: SLIPWAY });
    }
    if (outcome?.result === 'failed')
      attempts.push({ intent: intent.id, count: (tried?.count ?? 0) + 1, at: now });
    else if (tried && !outcome) attempts.push(tried);
  }
  return { events, attempts };
}
