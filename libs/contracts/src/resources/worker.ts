import { z } from 'zod';
import { parseDuration } from '../duration.js';
import { Count, Duration, exactlyOne, KeyRef, ObjectName, Verbatim, withRules } from './common.js';
import { ConnectionRef } from './connection.js';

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

const Step = withRules(z.object({ rampPercentage: z.int32().min(1).max(99), pauseDuration: Duration }), {
  message: 'pauseDuration must be at least 30s',
  cel: "duration(self.pauseDuration) >= duration('30s')",
  holds: (step) => (parseDuration(step.pauseDuration) ?? 0) >= 30_000,
});
export type Step = z.infer<typeof Step>;

const Steps = withRules(z.array(Step).max(20), {
  message: 'rampPercentage must rise with each step',
  cel: 'self.map(s, s.rampPercentage).isSorted() && self.all(a, self.exists_one(b, a.rampPercentage == b.rampPercentage))',
  holds: (steps) => steps.every((step, i) => step.rampPercentage > (steps[i - 1]?.rampPercentage ?? 0)),
});

export const Strategy = z.enum(['Manual', 'AllAtOnce', 'Progressive']);

const Rollout = withRules(z.object({ strategy: Strategy, steps: Steps.optional(), gate: Gate.optional() }), {
  message: 'steps are required for a Progressive rollout',
  cel: "self.strategy != 'Progressive' || (has(self.steps) && size(self.steps) > 0)",
  holds: (rollout) => rollout.strategy !== 'Progressive' || Boolean(rollout.steps?.length),
});
export type Rollout = z.infer<typeof Rollout>;

export const WorkerConnectionRef = withRules(
  z.object({
    name: ObjectName.optional(),
    objectRef: z.object({ apiGroup: z.enum(['temporal.io']), ...ConnectionRef.shape }).optional(),
  }),
  exactlyOne('name', 'objectRef'),
);
export type WorkerConnectionRef = z.infer<typeof WorkerConnectionRef>;

export function connectionRefOf({ name = '', objectRef }: WorkerConnectionRef): ConnectionRef {
  return objectRef ? { kind: objectRef.kind, name: objectRef.name } : { kind: 'Connection', name };
}

/** The part of a worker that a companion reads. The rest is the official controller's business. */
export const ObservedWorkerSpec = z.object({
  workerOptions: z.object({
    connectionRef: WorkerConnectionRef,
    temporalNamespace: z.string().min(1),
    unsafeCustomBuildID: z
      .string()
      .max(63)
      .regex(/^[a-zA-Z0-9]([a-zA-Z0-9._-]*[a-zA-Z0-9])?$/, 'must be a label value')
      .optional()
      .describe("A fixed Build ID. Pod changes then roll the target's Deployment in place."),
  }),
  sunset: z
    .object({
      scaledownDelay: Duration.default('1h').describe('From Drained until 0 replicas.'),
      deleteDelay: Duration.default('24h').describe('From 0 replicas until the build is deleted.'),
    })
    .prefault({}),
});
export type ObservedWorkerSpec = z.infer<typeof ObservedWorkerSpec>;

export const WorkerSpec = withRules(
  ObservedWorkerSpec.extend({
    deployment: z
      .looseObject({ replicas: Count.optional(), template: Verbatim })
      .optional()
      .describe('An apps/v1 DeploymentSpec. The selector is computed.'),
    template: Verbatim.optional().describe('The older spelling of deployment.template.'),
    replicas: Count.optional(),
    minReadySeconds: Count.optional(),
    progressDeadlineSeconds: Count.optional(),
    deploymentLabels: z.record(z.string(), z.string()).optional(),
    drainingDeployment: z
      .object({ replicas: Count.optional().describe('Replicas of a Draining build without an autoscaler.') })
      .optional(),
    rollout: Rollout,
    service: Verbatim.optional().describe('A ServiceSpec. {} opts in to one Service per build.'),
  }),
  exactlyOne('deployment', 'template'),
);
export type WorkerSpec = z.infer<typeof WorkerSpec>;
