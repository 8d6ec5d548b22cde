export * from './errors.js';
export * from './pool.js';
export * from './reader.js';
export type { Endpoint } from './connection.js';
export * from './writer.js';
