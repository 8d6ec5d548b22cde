import type { TestProject } from 'vitest/node';
import type { Stack, StackInfo } from '../../tools/local-stack/index.js';
import { startTestStack } from './stack.js';

declare module 'vitest' {
  interface ProvidedContext {
    stack: StackInfo;
  }
}

/** Vitest loads this file once for each project of a run, and they all get one stack. */
const run = globalThis as { testStack?: Promise<Stack> };

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const stack = await (run.testStack ??= startTestStack());
  project.provide('stack', stack.info);
  return stack.stop;
}
