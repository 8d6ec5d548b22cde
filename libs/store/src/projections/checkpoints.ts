import { STATE_VERSION } from '#domain';
import { type Columns, toRows } from '../database/rows.js';
import { type Projection, type Step, writeRows } from './projection.js';

const EVERY = 200;

const columns: Columns<Step> = {
  version: ['integer', ({ after }) => after.version],
  latest_at: ['timestamptz', ({ after }) => after.latestAt],
  state_version: ['integer', () => STATE_VERSION],
  state: ['json', ({ after }) => after],
};

/** A fold to a past moment starts from the last checkpoint before it, and so reads few events. */
export const CHECKPOINTS: Projection = {
  name: 'checkpoints',
  key: ['version'],
  columns,
  holds: 'history',
  rows: ({ steps }) =>
    toRows(
      columns,
      steps.filter(({ after }) => after.version % EVERY === 0),
    ),
  justifiedBy: `e.version = t.version AND t.version % ${EVERY} = 0`,
  write: (p, stretch) => writeRows(CHECKPOINTS, p, stretch),
};
