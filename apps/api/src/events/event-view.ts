import {
  Actor,
  type DomainEvent,
  type EventView,
  type JsonObject,
  Kinds,
  type TypeMeta,
  UnreadableEvent,
} from '#contracts';
import type { LoggedEvent } from '#store';
import type { Caller } from '../access/caller.js';
import { mayReadContent } from '../access/visible.js';
import { quotedByReadiness, WITHHELD, withholdProblem } from '../access/withhold.js';

interface Guarded {
  /** The kind that the event could quote. Where it is not known, nobody is shown the quote. */
  type: TypeMeta | undefined;
  otherwise: JsonObject;
}

function guardOf(event: DomainEvent, { resource }: LoggedEvent): Guarded | undefined {
  switch (event.type) {
    case 'ActionIntended':
      return { type: event.data.resource, otherwise: { ...event.data, diff: [] } };
    case 'DeploymentEdited':
      return { type: Kinds.Deployment, otherwise: { ...event.data, diff: [] } };
    case 'ActionFailed': {
      const failure = { ...event.data.failure, message: WITHHELD };
      return { type: resource, otherwise: { ...event.data, failure } };
    }
    case 'TemplateObserved':
      return event.data.problem
        ? { type: event.data.renders, otherwise: withholdProblem(event.data) }
        : undefined;
    case 'ReadinessChanged': {
      const type = quotedByReadiness(event.data);
      return type && { type, otherwise: { ...event.data, message: WITHHELD } };
    }
    default:
      return undefined;
  }
}

/** An event as this caller may see it, given that the caller sees its namespace. */
export async function viewEvent(caller: Caller, logged: LoggedEvent): Promise<EventView> {
  const { row, event } = logged;
  const envelope = {
    id: row.position,
    version: row.version,
    type: row.type,
    namespace: row.namespace,
    worker: row.worker || null,
    buildID: row.build_id,
    occurredAt: row.occurred_at.toISOString(),
    recordedAt: row.recorded_at.toISOString(),
  };
  if (event instanceof UnreadableEvent) {
    const actor = Actor.safeParse(row.actor).data ?? { source: 'slipway', name: null };
    return { ...envelope, actor, data: {}, unreadable: event.message };
  }
  const view = { ...envelope, actor: event.actor, data: event.data };
  const guard = guardOf(event, logged);
  if (!guard || (guard.type && (await mayReadContent(caller, row.namespace, guard.type)))) return view;
  return { ...view, data: guard.otherwise, redacted: true };
}
