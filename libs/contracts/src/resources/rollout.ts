import { z } from 'zod';
import { Analysis } from './analysis.js';
import { atLeast, Duration, exactlyOne, KeyRef, withRules } from './common.js';

export const GATE_ENCODINGS = ['json/plain', 'json/protobuf', 'binary/plain', 'binary/protobuf'] as const;

export const GateInputFrom = withRules(
  z.object({ configMapKeyRef: KeyRef.optional(), secretKeyRef: KeyRef.optional() }),
  exactlyOne('configMapKeyRef', 'secretKeyRef'),
);

const Gate = withRules(
  z.object({
    workflowType: z.string().min(1),
    input: z.unknown().optional(),
    inputFrom: GateInputFrom.optional(),
    encoding: z.enum(GATE_ENCODINGS).optional(),
    messageType: z.string().min(1).optional(),
  }),
  {
    message: 'only one of input and inputFrom may be set',
    holds: (gate) => gate.input === undefined || gate.inputFrom === undefined,
  },
  {
    message: 'a binary encoding needs inputFrom',
    cel: "!has(self.encoding) || !self.encoding.startsWith('binary/') || has(self.inputFrom)",
    holds: (gate) => !gate.encoding?.startsWith('binary/') || gate.inputFrom !== undefined,
  },
  {
    message: 'messageType is only for the protobuf encodings',
    cel: "!has(self.messageType) || (has(self.encoding) && self.encoding.endsWith('/protobuf'))",
    holds: (gate) => gate.messageType === undefined || gate.encoding?.endsWith('/protobuf') === true,
  },
  {
    message: 'binary/protobuf needs messageType',
    cel: "!has(self.encoding) || self.encoding != 'binary/protobuf' || has(self.messageType)",
    holds: (gate) => gate.encoding !== 'binary/protobuf' || gate.messageType !== undefined,
  },
);
export type Gate = z.infer<typeof Gate>;

const Step = withRules(
  z.object({
    rampPercentage: z.int32().min(1).max(99),
    pauseDuration: Duration,
    gate: Gate.optional().describe('It runs when the step begins, and must pass before the step ends.'),
    approval: z.boolean().optional().describe('The step ends only with a Promote command.'),
  }),
  atLeast('pauseDuration', '30s'),
);
export type Step = z.infer<typeof Step>;

const Steps = withRules(z.array(Step).max(20), {
  message: 'rampPercentage must rise with each step',
  cel: 'self.map(s, s.rampPercentage).isSorted() && self.all(a, self.exists_one(b, a.rampPercentage == b.rampPercentage))',
  holds: (steps) => steps.every((step, i) => step.rampPercentage > (steps[i - 1]?.rampPercentage ?? 0)),
});

export const Strategy = z.enum(['Manual', 'AllAtOnce', 'Progressive']);

export const Rollout = withRules(
  z.object({
    strategy: Strategy,
    steps: Steps.optional(),
    gate: Gate.optional(),
    analysis: Analysis.optional().describe('{} runs every built-in check.'),
    deadline: Duration.optional().describe(
      'The time to become Current, less that spent waiting for a person.',
    ),
    onFailure: z
      .enum(['Abort', 'Pause'])
      .optional()
      .describe("What a failed check, a step's failed gate or the deadline does. Abort by default."),
    rollbackWindow: Duration.optional().describe(
      'How long after it was Current a build returns without steps. 1h by default.',
    ),
  }),
  {
    message: 'steps are required for a Progressive rollout',
    cel: "self.strategy != 'Progressive' || (has(self.steps) && size(self.steps) > 0)",
    holds: (rollout) => rollout.strategy !== 'Progressive' || Boolean(rollout.steps?.length),
  },
  atLeast('deadline', '1s'),
);
export type Rollout = z.infer<typeof Rollout>;
