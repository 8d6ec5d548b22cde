import { isDeepStrictEqual } from 'node:util';

/** What a write or an intent asks for. A write is the intent's only if all three agree. */
export interface Request {
  operation: string;
  name: string;
  content: unknown;
}

export interface SeenWrite extends Request {
  /** When it left the controller, however late a proxy let it land. */
  sentAt: number;
  /** A UID precondition or a conflict token, where the write must have one. */
  guarded: boolean;
}

export interface RecordedIntent {
  /** An apply may create or update, and a routing write may claim the routing first. */
  allows: Request[];
  openedAt: number;
  /** `Infinity` while it is open. */
  closedAt: number;
}

function accountsFor({ allows, openedAt, closedAt }: RecordedIntent, write: SeenWrite): boolean {
  const { sentAt, operation, name, content } = write;
  return (
    openedAt <= sentAt &&
    sentAt <= closedAt &&
    allows.some((allowed) => isDeepStrictEqual(allowed, { operation, name, content }))
  );
}

/** The writes that no intent asked for at the time when they were sent. */
export function unintended(writes: SeenWrite[], intents: RecordedIntent[]): SeenWrite[] {
  return writes.filter((write) => !intents.some((intent) => accountsFor(intent, write)));
}
