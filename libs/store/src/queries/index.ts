export * from './audit-queries.js';
export * from './event-queries.js';
export { UnknownCursor } from './paging.js';
export { openDatabaseForQueries } from './tables.js';
export * from './worker-queries.js';
