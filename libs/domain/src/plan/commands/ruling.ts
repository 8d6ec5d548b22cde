import type { Actor, CommandSpec, MoveCounts } from '#contracts';

/** A command that is valid, and in time. */
export interface Request extends CommandSpec {
  actor: Actor;
  createdAt: number;
}

export interface Ruling {
  phase: 'Done' | 'Rejected';
  message: string;
  counts?: MoveCounts;
}

export const done = (message: string): Ruling => ({ phase: 'Done', message });
export const rejected = (message: string): Ruling => ({ phase: 'Rejected', message });

export function saidBy({ actor, reason }: Request): string {
  return `Requested by ${actor.name ?? 'someone unknown'}${reason ? `: ${reason.replace(/\.$/, '')}` : ''}.`;
}
