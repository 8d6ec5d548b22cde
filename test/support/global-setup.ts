import type { TestProject } from 'vitest/node';
import type { StackInfo } from '../../tools/local-stack/index.js';
import { startTestStack } from './stack.js';

declare module 'vitest' {
  interface ProvidedContext {
    stack: StackInfo;
  }
}

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const stack = await startTestStack();
  project.provide('stack', stack.info);
  return stack.stop;
}
