import { z } from 'zod';
import { VERSION_STATUSES } from '../names.js';
import {
  Conditions,
  exactlyOne,
  KeyRef,
  NameRef,
  ObjectName,
  Timestamp,
  Verbatim,
  withRules,
} from './common.js';

const ValuesSource = withRules(
  z.object({
    configMapRef: z.object({ name: ObjectName, optional: z.boolean().optional() }).optional(),
    configMapKeyRef: KeyRef.optional(),
    format: z.enum(['Raw', 'Env', 'Yaml']).optional(),
    targetKey: z.string().min(1).max(253).optional(),
  }),
  exactlyOne('configMapRef', 'configMapKeyRef'),
  {
    message: 'Env, Yaml and targetKey need configMapKeyRef',
    cel: "has(self.configMapKeyRef) || (!has(self.targetKey) && (!has(self.format) || self.format == 'Raw'))",
    holds: ({ configMapKeyRef, format = 'Raw', targetKey }) =>
      configMapKeyRef !== undefined || (format === 'Raw' && targetKey === undefined),
  },
  {
    message: 'targetKey is only for the Raw format',
    cel: "!has(self.targetKey) || !has(self.format) || self.format == 'Raw'",
    holds: ({ format = 'Raw', targetKey }) => targetKey === undefined || format === 'Raw',
  },
);
export type ValuesSource = z.infer<typeof ValuesSource>;

export const UpdatePolicy = z.enum(['NewVersion', 'InPlace']);
export type UpdatePolicy = z.infer<typeof UpdatePolicy>;

const workerName = (self: string): string =>
  `(has(${self}.workerDeploymentRef) ? ${self}.workerDeploymentRef.name : ` +
  `has(${self}.temporalWorkerDeploymentRef) ? ${self}.temporalWorkerDeploymentRef.name : '')`;

export const TemplateSpec = withRules(
  z.object({
    workerDeploymentRef: NameRef.optional(),
    temporalWorkerDeploymentRef: NameRef.optional().describe('The older spelling of workerDeploymentRef.'),
    versionStatuses: z
      .array(z.enum(VERSION_STATUSES))
      .min(1)
      .max(VERSION_STATUSES.length)
      .refine((statuses) => new Set(statuses).size === statuses.length, 'must not repeat a status')
      .meta({
        'x-kubernetes-list-type': 'set',
        description: 'The statuses in which a build has a copy. Omitted means all.',
      })
      .optional(),
    valuesFrom: z.array(ValuesSource).max(32).optional().describe('ConfigMaps only. Later entries win.'),
    updatePolicy: UpdatePolicy.optional().describe('ConfigMaps only.'),
    template: Verbatim.describe('The object to render for each build.'),
  }),
  exactlyOne('workerDeploymentRef', 'temporalWorkerDeploymentRef'),
  { message: 'workerDeploymentRef is immutable', cel: `${workerName('self')} == ${workerName('oldSelf')}` },
);
export type TemplateSpec = z.infer<typeof TemplateSpec>;

export const TemplateStatus = z
  .object({
    observedGeneration: z.int(),
    versions: z.array(
      z.object({
        buildID: z.string(),
        versionStatus: z.string().optional(),
        resourceName: z.string().optional(),
        lastAppliedGeneration: z.int().optional(),
        lastAppliedHash: z.string().optional(),
        applyError: z.string().optional(),
        waitingFor: z.string().optional().describe('What holds up a hand-over.'),
        lastTransitionTime: Timestamp,
      }),
    ),
    warnings: z.array(z.object({ reason: z.string(), message: z.string() })),
    conditions: Conditions,
    recordedEvents: z
      .int()
      .describe("In companion mode, the length of the worker's history when this status was written."),
  })
  .partial();
export type TemplateStatus = z.infer<typeof TemplateStatus>;

export const TemplateProblem = z.object({
  reason: z.enum([
    'InvalidTemplate',
    'KindNotInstalled',
    'ValuesNotFound',
    'InvalidValues',
    'Conflict',
    'ApplyFailed',
  ]),
  message: z.string(),
});
export type TemplateProblem = z.infer<typeof TemplateProblem>;

export const ServiceTemplateBody = z.object({ metadata: Verbatim.optional(), spec: Verbatim.optional() });
