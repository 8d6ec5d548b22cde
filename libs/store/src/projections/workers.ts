import { STATE_VERSION, type WorkerState } from '#domain';
import { type Columns, toRows } from '../database/rows.js';
import { type Projection, writeRows } from './projection.js';

const columns: Columns<WorkerState> = {
  version: ['integer', (state) => state.version],
  present: ['boolean', (state) => state.worker !== null],
  state_version: ['integer', () => STATE_VERSION],
  state: ['json', (state) => state],
};

/** Each stream's folded state. Its `version` and `state_version` also say whether the stream's placements are good. */
export const WORKERS: Projection = {
  name: 'workers',
  key: [],
  columns,
  holds: 'latest',
  rows: ({ state }) => toRows(columns, [state]),
  write: (p, stretch) => writeRows(WORKERS, p, stretch),
};
