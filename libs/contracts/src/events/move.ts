import { z } from 'zod';

// What events say of moving workflows. These shapes are stored: add to them, never change them.

export const MoveFacts = z.object({
  /** The UID and the name of its WorkerCommand. */
  uid: z.string(),
  name: z.string(),
  reason: z.string().nullable(),
  to: z.string(),
  query: z.string().nullable(),
  limit: z.int().nullable(),
  dryRun: z.boolean(),
  /** What the command's status counts already, from a history that was lost. */
  moved: z.int(),
});
export type MoveFacts = z.infer<typeof MoveFacts>;

/** How one batch went. */
export const BatchResult = z.object({
  moved: z.int(),
  /** They had ended, or left the build, since they were listed. */
  gone: z.int(),
  failures: z.array(z.object({ runID: z.string(), message: z.string() })),
});
export type BatchResult = z.infer<typeof BatchResult>;

export const MoveCounts = z.object({ moved: z.int(), failed: z.int(), matched: z.int().optional() });
export type MoveCounts = z.infer<typeof MoveCounts>;
