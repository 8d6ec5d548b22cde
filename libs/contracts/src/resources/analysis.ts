import { z } from 'zod';
import { atLeast, Duration, exactlyOne, withRules } from './common.js';

export const RATE_CHECKS = ['WorkflowTaskFailures', 'ActivityFailures', 'WorkflowFailures'] as const;
export type RateCheck = (typeof RATE_CHECKS)[number];

export const BUILT_IN_CHECKS = [...RATE_CHECKS, 'PodRestarts'] as const;

const RESTARTS = "(has(self.builtIn) && self.builtIn == 'PodRestarts')";

const Check = withRules(
  z.object({
    name: z.string().min(1).max(63),
    builtIn: z.enum(BUILT_IN_CHECKS).optional(),
    prometheus: z.object({ query: z.string().min(1).max(4096) }).optional(),
    maxIncrease: z
      .number()
      .min(0)
      .max(100)
      .optional()
      .describe('For a failure rate: percentage points over the build that is replaced. 5 by default.'),
    min: z.number().optional(),
    max: z.number().optional().describe('Of a query, or of PodRestarts, where it is 2 by default.'),
  }),
  exactlyOne('builtIn', 'prometheus'),
  {
    message: 'a prometheus check needs min, max or both',
    cel: '!has(self.prometheus) || has(self.min) || has(self.max)',
    holds: ({ prometheus, min, max }) => !prometheus || (min ?? max) !== undefined,
  },
  {
    message: 'min must not be above max',
    cel: '!has(self.min) || !has(self.max) || self.min <= self.max',
    holds: ({ min = -Infinity, max = Infinity }) => min <= max,
  },
  {
    message: 'min is only for a prometheus check',
    cel: '!has(self.min) || has(self.prometheus)',
    holds: ({ prometheus, min }) => min === undefined || prometheus !== undefined,
  },
  {
    message:
      'max is only for a prometheus check or, from 0, for PodRestarts; a failure rate takes maxIncrease',
    cel: `!has(self.max) || has(self.prometheus) || (${RESTARTS} && self.max >= 0.0)`,
    holds: ({ prometheus, builtIn, max }) =>
      max === undefined || prometheus !== undefined || (builtIn === 'PodRestarts' && max >= 0),
  },
  {
    message: 'maxIncrease is only for a failure rate',
    cel: `!has(self.maxIncrease) || !(has(self.prometheus) || ${RESTARTS})`,
    holds: ({ prometheus, builtIn, maxIncrease }) =>
      maxIncrease === undefined || !(prometheus ?? builtIn === 'PodRestarts'),
  },
);
export type Check = z.infer<typeof Check>;

/** With defaults, the map is never empty. Server-side apply would turn one that an edit empties into `null`, and refuse that. */
export const Analysis = withRules(
  z.object({
    interval: Duration.default('30s').describe('How often the checks look.'),
    minSamples: z.int32().min(1).default(20).describe('Fewer on the target is NoData.'),
    onNoData: z.enum(['Wait', 'Proceed']).default('Wait'),
    afterPromotion: Duration.default('0s').describe('How long the checks go on once the build is Current.'),
    checks: z
      .array(Check)
      .min(1)
      .max(20)
      .refine(
        (checks) => new Set(checks.map(({ name }) => name)).size === checks.length,
        'must not repeat a name',
      )
      .meta({
        'x-kubernetes-list-type': 'map',
        'x-kubernetes-list-map-keys': ['name'],
        description: 'Omitted means every built-in check.',
      })
      .optional(),
  }),
  atLeast('interval', '1s'),
);
export type Analysis = z.infer<typeof Analysis>;

/** Events store this shape too: add to it, never change it. */
export const CheckResult = z.object({
  name: z.string(),
  result: z.enum(['Passing', 'Failing', 'NoData']),
  value: z.number().optional().describe('A failure rate is in percent.'),
  baseline: z.number().optional().describe('The rate of the build that is replaced.'),
  samples: z.int().optional().describe('The tasks, workflows, pods or series behind the value.'),
  message: z.string().optional().describe('Why it fails, or which source is silent.'),
});
export type CheckResult = z.infer<typeof CheckResult>;
