export * from '../../tools/local-stack/index.js';
export { openScenario, scenario, type Scenario } from './scenario.js';
export { MAX_VERSIONS, startTestStack, thirdPartyCrds } from './stack.js';
export * from './manifests.js';
export * from './metrics.js';
export * from './rest.js';
export * from './workers.js';
