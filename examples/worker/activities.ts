export interface Settings {
  buildId: string;
  greeting: string | null;
}

/** An activity, since workflow code cannot read its process's environment. */
export async function readSettings(): Promise<Settings> {
  return { buildId: process.env.TEMPORAL_WORKER_BUILD_ID ?? '', greeting: process.env.GREETING ?? null };
}
