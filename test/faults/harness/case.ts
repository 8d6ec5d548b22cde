import type { Run, RunOptions } from './run.js';

export interface FaultCase extends RunOptions {
  name: string;
  /** Runs before the replicas start. */
  prepare?(run: Run): void;
  /** Tells the story with its faults. `note` prints a measurement. */
  play(run: Run, note: (text: string) => Promise<unknown>): Promise<unknown>;
}
