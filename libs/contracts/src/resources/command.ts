import { z } from 'zod';
import { NameRef, type Rule, Timestamp, withRules } from './common.js';

export const COMMAND_ACTIONS = ['Pause', 'Resume', 'Promote', 'Abort', 'Retry'] as const;
export type CommandAction = (typeof COMMAND_ACTIONS)[number];

export const CommandFields = z.object({
  workerDeploymentRef: NameRef,
  action: z.enum(COMMAND_ACTIONS),
  buildID: z.string().min(1).max(255).describe('So that the command never lands on a later rollout.'),
  full: z.boolean().optional().describe('For Promote: end all steps, and not only the present one.'),
  requestedBy: z.string().max(512).optional().describe("The caller's own name in Kubernetes."),
  reason: z.string().max(1024).optional(),
});

export function withCommandRules<S extends z.ZodType<{ action: CommandAction; full?: boolean }>>(
  schema: S,
  ...more: Rule<z.output<S>>[]
): S {
  const fullPromotes: Rule<z.output<S>> = {
    message: 'full is only for Promote',
    cel: "!has(self.full) || !self.full || self.action == 'Promote'",
    holds: ({ action, full }) => !full || action === 'Promote',
  };
  return withRules(schema, fullPromotes, ...more);
}

export const CommandSpec = withCommandRules(CommandFields, {
  message: 'the spec of a command is immutable',
  cel: 'self == oldSelf',
});
export type CommandSpec = z.infer<typeof CommandSpec>;

export const CommandStatus = z.object({
  phase: z.enum(['Pending', 'Done', 'Rejected']),
  message: z.string().optional(),
  finishedAt: Timestamp.optional(),
});
export type CommandStatus = z.infer<typeof CommandStatus>;

export const CommandObject = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string(), namespace: z.string() }),
  spec: CommandFields,
  status: CommandStatus.optional(),
});
export type CommandObject = z.infer<typeof CommandObject>;
