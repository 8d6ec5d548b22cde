export * from './errors.js';
export * from './logging.js';
export * from './metrics.js';
export * from './service.js';
export * from './time.js';
