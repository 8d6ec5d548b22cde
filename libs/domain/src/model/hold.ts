import { MINUTE } from '../data/time.js';
import type { Build } from './state.js';

/** How long an old build keeps the pods that a person has given it, by hand or with a `Wake`. */
export const HELD_FOR = 10 * MINUTE;

export function heldUntil({ awakeUntil, sizes }: Build): number {
  return Math.max(awakeUntil, ...sizes.map(({ raised }) => (raised ? raised.at + HELD_FOR : 0)));
}
