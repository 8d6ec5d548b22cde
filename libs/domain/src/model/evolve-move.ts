import type { DomainEvent } from '#contracts';
import { upsert } from '../data/lists.js';
import { causeOf } from './cause.js';
import type { WorkflowMove } from './state.js';

const FAILURES_KEPT = 5;

export function evolveMoves(moves: WorkflowMove[], event: DomainEvent): WorkflowMove[] {
  switch (event.type) {
    case 'MoveStarted': {
      const untried = { failed: 0, gone: 0, failures: [], cursor: null };
      const move = { ...event.data, ...untried, buildID: event.buildID ?? '', cause: causeOf(event) };
      return upsert(moves, ({ uid }) => uid === move.uid, move);
    }
    case 'WorkflowsMoved': {
      const { command, moved, gone, failures, next } = event.data;
      const advanced = (move: WorkflowMove): WorkflowMove => ({
        ...move,
        moved: move.moved + moved,
        gone: move.gone + gone,
        failed: move.failed + failures.length,
        failures: [...move.failures, ...failures].slice(0, FAILURES_KEPT),
        cursor: next ?? false,
      });
      return moves.map((move) => (move.uid === command ? advanced(move) : move));
    }
    case 'CommandHandled':
      return moves.filter(({ uid }) => uid !== event.data.uid);
    case 'WorkerDeleted':
      return [];
    default:
      return moves;
  }
}
