import { z } from 'zod';
import { NameRef, type Rule, Timestamp, withRules } from './common.js';

export const ROLLOUT_ACTIONS = ['Pause', 'Resume', 'Promote', 'Abort', 'Retry'] as const;
export type RolloutAction = (typeof ROLLOUT_ACTIONS)[number];

export const COMMAND_ACTIONS = [...ROLLOUT_ACTIONS, 'Wake', 'MoveWorkflows'] as const;
export type CommandAction = (typeof COMMAND_ACTIONS)[number];

const MoveFields = z.object({
  toBuildID: z
    .string()
    .min(1)
    .max(255)
    .optional()
    .describe('For MoveWorkflows; the Current build by default.'),
  query: z
    .string()
    .max(4096)
    .optional()
    .describe('For MoveWorkflows: a visibility filter, which can only narrow.'),
  limit: z.int32().min(1).optional().describe('For MoveWorkflows: the most workflows to try.'),
  dryRun: z.boolean().optional().describe('For MoveWorkflows: count them, and move none.'),
});
const MOVE_FIELDS = MoveFields.keyof().options;

export const CommandFields = z.object({
  workerDeploymentRef: NameRef,
  action: z.enum(COMMAND_ACTIONS),
  buildID: z.string().min(1).max(255).describe('So that the command never lands on a later rollout.'),
  full: z.boolean().optional().describe('For Promote: end all steps, and not only the present one.'),
  ...MoveFields.shape,
  requestedBy: z.string().max(512).optional().describe("The caller's own name in Kubernetes."),
  reason: z.string().max(1024).optional(),
});

export function withCommandRules<
  S extends z.ZodType<Omit<z.infer<typeof CommandFields>, 'workerDeploymentRef'>>,
>(schema: S, ...more: Rule<z.output<S>>[]): S {
  const fullPromotes: Rule<z.output<S>> = {
    message: 'full is only for Promote',
    cel: "!has(self.full) || !self.full || self.action == 'Promote'",
    holds: ({ action, full }) => !full || action === 'Promote',
  };
  const onlyMoves = MOVE_FIELDS.map((field): Rule<z.output<S>> => ({
    message: `${field} is only for MoveWorkflows`,
    cel: `!has(self.${field}) || self.action == 'MoveWorkflows'`,
    holds: (spec) => spec[field] === undefined || spec.action === 'MoveWorkflows',
  }));
  return withRules(schema, fullPromotes, ...onlyMoves, ...more);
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
  toBuildID: z.string().optional().describe('Of MoveWorkflows, while it runs: the build that gets them.'),
  moved: z.int().optional().describe('Of MoveWorkflows: how many have been moved.'),
  failed: z.int().optional().describe('Of MoveWorkflows: how many could not be.'),
  matched: z.int().optional().describe('Of its dry run: how many would be tried.'),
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
