import { EventStore1798156800000 } from './1798156800000-event-store.js';
import { QueryIndexes1798243200000 } from './1798243200000-query-indexes.js';
import { Placements1798329600000 } from './1798329600000-placements.js';
import { LatestChecks1798416000000 } from './1798416000000-latest-checks.js';
import { Figures1798502400000 } from './1798502400000-figures.js';

/** In order. A released migration is never edited: add another. */
export const MIGRATIONS = [
  EventStore1798156800000,
  QueryIndexes1798243200000,
  Placements1798329600000,
  LatestChecks1798416000000,
  Figures1798502400000,
];
