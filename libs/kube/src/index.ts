export * from './cache.js';
export * from './client.js';
export * from './commands.js';
export * from './discovery.js';
export * from './errors.js';
export * from './transport.js';
export * from './watch.js';
