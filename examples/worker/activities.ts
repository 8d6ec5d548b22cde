import { setTimeout as sleep } from 'node:timers/promises';

export interface Settings {
  buildId: string;
  greeting: string | null;
}

/** An activity, since workflow code cannot read its process's environment. */
export async function readSettings(): Promise<Settings> {
  return { buildId: process.env.TEMPORAL_WORKER_BUILD_ID ?? '', greeting: process.env.GREETING ?? null };
}

/** A build that is given a currency it does not know fails every charge. */
export async function charge(): Promise<void> {
  const { CURRENCY = 'EUR' } = process.env;
  if (!Intl.supportedValuesOf('currency').includes(CURRENCY)) throw new Error(`Unknown currency ${CURRENCY}`);
}

/** Stands for long work that says nothing while it runs. */
export async function compileStatement(seconds: number): Promise<void> {
  await sleep(seconds * 1000);
}
