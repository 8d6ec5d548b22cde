import { type DomainEvent, type Fact, type Failure, Kinds, type Written } from '#contracts';
import { SLIPWAY } from '../../model/cause.js';
import type { Attempt } from '../../model/snapshot.js';
import type { OpenIntent, WorkerState } from '../../model/state.js';

export type Outcome =
  | { result: 'succeeded'; written: Written | null }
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

function factOf({ id: intent, failure: before }: OpenIntent, outcome: Outcome): Fact | undefined {
  switch (outcome.result) {
    case 'succeeded':
      return { type: 'ActionSucceeded', data: { intent, written: outcome.written } };
    case 'superseded':
      return { type: 'ActionSuperseded', data: { intent, reason: outcome.reason } };
    case 'failed': {
      const { failure } = outcome;
      const repeated =
        before?.code === failure.code &&
        (failure.code === 'Unavailable' || before.message === failure.message);
      return repeated ? undefined : { type: 'ActionFailed', data: { intent, failure, final: false } };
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
    const fact = outcome && factOf(intent, outcome);
    const version = state.version + events.length + 1;
    if (fact) events.push({ ...fact, version, buildID: intent.buildID, occurredAt: now, actor: SLIPWAY });
    if (outcome?.result === 'failed')
      attempts.push({ intent: intent.id, count: (tried?.count ?? 0) + 1, at: now });
    else if (tried && !outcome) attempts.push(tried);
  }
  return { events, attempts };
}
