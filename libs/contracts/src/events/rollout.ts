import { z } from 'zod';
import { CheckResult } from '../resources/analysis.js';
import { Actor } from './facts.js';
import { MoveCounts } from './move.js';

// What events say of rollouts. These shapes are stored: add to them, never change them.

export const RolloutFacts = z.object({
  phase: z.enum(['Waiting', 'Ramping', 'Watching', 'Complete']),
  /** The step of a progressive rollout that has been reached, from 1. */
  step: z.int().nullable(),
});
export type RolloutFacts = z.infer<typeof RolloutFacts>;

export const STOP_REASONS = ['Command', 'CheckFailed', 'StepGateFailed', 'DeadlineExceeded'] as const;

export const Stop = z.object({
  reason: z.enum(STOP_REASONS),
  message: z.string(),
  checks: z.array(CheckResult),
  /** When the routing had last changed, by Temporal's clock. */
  routedAt: z.number(),
});
export type Stop = z.infer<typeof Stop>;

/** The last word on whether a build may go on. It stands on the build's Deployment too, and the later of the two counts. */
export const Brake = z.object({
  state: z.enum(['Paused', 'Aborted', 'Released']),
  ...Stop.omit({ checks: true }).shape,
  actor: Actor,
  at: z.number(),
  /** When a person last set a failure aside, or 0. No evidence from before that counts. */
  forgivenAt: z.number(),
  /** The `routedAt` of the last Retry, or 0. A ramp from before that is of the attempt that failed. */
  retriedAfter: z.number(),
});
export type Brake = z.infer<typeof Brake>;

export const CommandFacts = z.object({
  uid: z.string(),
  name: z.string(),
  action: z.string(),
  full: z.boolean(),
  reason: z.string().nullable(),
  phase: z.enum(['Done', 'Rejected']),
  message: z.string(),
  counts: MoveCounts.optional(),
});
export type CommandFacts = z.infer<typeof CommandFacts>;
