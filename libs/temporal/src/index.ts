export * from './errors.js';
export type { WorkflowMover } from './mover.js';
export * from './pool.js';
export * from './reader.js';
export type { Endpoint } from './connection.js';
export * from './writer.js';
