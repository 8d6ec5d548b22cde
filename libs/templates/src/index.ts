export * from './content.js';
export * from './examine.js';
export * from './validate.js';
export * from './yaml-tokens.js';
