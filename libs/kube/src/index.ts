export * from './cache.js';
export * from './client.js';
export * from './discovery.js';
export * from './errors.js';
export * from './transport.js';
export * from './watch.js';
