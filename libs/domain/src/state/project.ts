import { AUDIT_ACTION_OF, type AuditAction, type AuditOutcome, type DomainEvent } from '#contracts';
import { evolve } from './evolve.js';
import type { WorkerState } from './state.js';

/** A fold to a past moment starts from the last checkpoint before it, and so reads few events. */
export const CHECKPOINT_EVERY = 200;

export interface AuditResult {
  /** The stream version of the intent. */
  version: number;
  outcome: AuditOutcome;
  error: string | null;
}

/** What the audit is searched by. The rest of an entry is in its `ActionIntended`. */
export interface AuditRow extends AuditResult {
  at: number;
  buildID: string | null;
  template: string | null;
  kind: string;
  name: string;
  action: AuditAction;
  cause: number | null;
}

export interface Projected {
  state: WorkerState;
  checkpoints: WorkerState[];
  /** The entries that these events open, each with its last outcome among them. */
  opened: AuditRow[];
  /** New outcomes of entries that earlier events opened. */
  settled: AuditResult[];
}

function resultOf(state: WorkerState, event: DomainEvent): AuditResult | undefined {
  switch (event.type) {
    case 'ActionSucceeded':
      return { version: event.data.intent, outcome: 'succeeded', error: null };
    case 'ActionFailed':
      return { version: event.data.intent, outcome: 'failed', error: event.data.failure.message };
    case 'ActionSuperseded': {
      // An intent that failed and is then no longer wanted has still failed.
      const failed = state.intents.some(({ id, failure }) => id === event.data.intent && failure);
      return failed ? undefined : { version: event.data.intent, outcome: 'superseded', error: null };
    }
    default:
      return undefined;
  }
}

/** What some consecutive events of one stream do to the projections. Recording and rebuilding both use it. */
export function project(before: WorkerState, events: readonly DomainEvent[]): Projected {
  const opened = new Map<number, AuditRow>();
  const settled = new Map<number, AuditResult>();
  const checkpoints: WorkerState[] = [];
  let state = before;
  for (const event of events) {
    if (event.type === 'ActionIntended') {
      const { operation, resource, template, cause } = event.data;
      opened.set(event.version, {
        version: event.version,
        at: event.occurredAt,
        buildID: event.buildID,
        template,
        kind: resource.kind,
        name: resource.name,
        action: AUDIT_ACTION_OF[operation.type],
        cause,
        outcome: 'pending',
        error: null,
      });
    }
    const result = resultOf(state, event);
    if (result) {
      const entry = opened.get(result.version);
      if (entry) opened.set(result.version, { ...entry, ...result });
      else settled.set(result.version, result);
    }
    state = evolve(state, event);
    if (state.version % CHECKPOINT_EVERY === 0) checkpoints.push(state);
  }
  return { state, checkpoints, opened: [...opened.values()], settled: [...settled.values()] };
}
