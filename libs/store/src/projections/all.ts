import { AUDIT } from './audit.js';
import { CHECKPOINTS } from './checkpoints.js';
import { PLACEMENTS } from './placements.js';
import { WORKERS } from './workers.js';

/** Those that are made of folded states, and so are outdated by a new `STATE_VERSION`. */
export const FOLDS = [WORKERS, CHECKPOINTS, PLACEMENTS];

export const PROJECTIONS = [AUDIT, ...FOLDS];
