export * from './append-statement.js';
export * from './bodies.js';
export * from './database.js';
export * from './event-row.js';
export * from './event-store.js';
export * from './lease.js';
export * from './migrate.js';
export * from './wake-ups.js';
