import { z } from 'zod';
import { MODES, VERSION_STATUSES } from '../names.js';
import { TemporalEndpoint } from '../resources/connection.js';
import { Strategy } from '../resources/rollout.js';
import { TemplateProblem } from '../resources/template.js';
import { WORKFLOW_STATUSES } from '../temporal.js';
import { Digest } from './action.js';

// What events say of workers, builds and templates. These shapes are stored: add to them, never change them.

export const Actor = z.object({
  source: z.enum(['kubernetes', 'temporal', 'slipway']),
  name: z.string().nullable(),
});
export type Actor = z.infer<typeof Actor>;

export const Status = z.enum(VERSION_STATUSES);

export const WorkerFacts = z.object({
  uid: z.string(),
  generation: z.int(),
  mode: z.enum(MODES),
  strategy: Strategy.nullable(),
  replicas: z.int().nullable(),
  drainingReplicas: z.int().nullable(),
});
export type WorkerFacts = z.infer<typeof WorkerFacts>;

export const RoutingFacts = z.object({
  current: z.string().nullable(),
  ramping: z.string().nullable(),
  percentage: z.number(),
  manager: z.string(),
});
export type RoutingFacts = z.infer<typeof RoutingFacts>;

/** A base template as one build got it. */
export const BaseFacts = z.object({ name: z.string(), resourceVersion: z.string(), body: Digest });
export type BaseFacts = z.infer<typeof BaseFacts>;

/** Everything that a build's Deployment is made from. Events hold it as `recipe`. */
export const RecordedSpec = z.object({
  deploymentName: z.string(),
  /** Stands on the Deployment too, and changes whenever the Deployment must. */
  revision: z.string(),
  /** Of the worker's own pod template and its `NewVersion` config. Unknown for another controller's build. */
  sourceHash: z.string().nullable(),
  /** For another controller's build: of its pod template, without injected parts and server defaults. */
  adoptedHash: z.string().nullable(),
  /** The pod template with its base and ConfigMap names, before the connection is injected. */
  podTemplate: Digest,
  /** The Deployment's labels, and its spec apart from pod template, selector and replicas. */
  settings: Digest,
  link: TemporalEndpoint,
  /** The templates whose ConfigMaps the pods reference. */
  configs: z.array(z.string()),
  base: BaseFacts.nullable(),
});
export type RecordedSpec = z.infer<typeof RecordedSpec>;

export const Family = z.enum(['autoscaler', 'budget', 'vpa']);
export type Family = z.infer<typeof Family>;

export const TemplateKind = z.enum(['WorkerResourceTemplate', 'BuildResourceTemplate']);
export type TemplateKind = z.infer<typeof TemplateKind>;

export const TemplateFacts = z.object({
  name: z.string(),
  kind: TemplateKind,
  uid: z.string(),
  generation: z.int(),
  deleting: z.boolean(),
  /** The type of its copies. */
  renders: z.object({ apiVersion: z.string(), kind: z.string() }),
  family: Family.nullable(),
  versionStatuses: z.array(Status).nullable(),
  /** `spec.template` with its values merged in; absent while there is a problem. */
  body: Digest.nullable(),
  problem: TemplateProblem.nullable(),
});
export type TemplateFacts = z.infer<typeof TemplateFacts>;

export const GateFacts = z.object({
  workflowID: z.string(),
  runID: z.string(),
  taskQueue: z.string(),
  status: z.enum(WORKFLOW_STATUSES),
  retry: z.string().nullable(),
});
export type GateFacts = z.infer<typeof GateFacts>;

export const Warning = z.object({ template: z.string(), reason: z.string(), message: z.string() });
export type Warning = z.infer<typeof Warning>;

export const Readiness = z.object({ ready: z.boolean(), reason: z.string(), message: z.string() });
export type Readiness = z.infer<typeof Readiness>;
