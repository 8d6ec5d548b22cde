import { z } from 'zod';
import { atLeast, Count, Duration, exactlyOne, ObjectName, Verbatim, withRules } from './common.js';
import { ConnectionRef } from './connection.js';
import { Rollout } from './rollout.js';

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
      onDelete: z
        .enum(['Immediate', 'Drain'])
        .optional()
        .describe(
          'With Drain, a deleted worker keeps each build until its pinned work ends. Immediate by default.',
        ),
    })
    .prefault({}),
});
export type ObservedWorkerSpec = z.infer<typeof ObservedWorkerSpec>;

const DrainingDeployment = withRules(
  z.object({
    replicas: Count.optional().describe('Replicas of a Draining build without an autoscaler.'),
    sleepAfter: Duration.optional().describe(
      'A Draining build without a task for this long goes to 0 until one comes.',
    ),
  }),
  atLeast('sleepAfter', '1s'),
);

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
    drainingDeployment: DrainingDeployment.optional(),
    rollout: Rollout,
    service: Verbatim.optional().describe('A ServiceSpec. {} opts in to one Service per build.'),
  }),
  exactlyOne('deployment', 'template'),
);
export type WorkerSpec = z.infer<typeof WorkerSpec>;
