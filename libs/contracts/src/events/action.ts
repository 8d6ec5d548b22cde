import { z } from 'zod';
import { ResourceRef } from '../kubernetes.js';
import { TemporalEndpoint } from '../resources/connection.js';
import { GATE_ENCODINGS, GateInputFrom } from '../resources/rollout.js';

/** The SHA-256 of a body that is stored apart from the events. */
export const Digest = z.string();

const observed = { uid: z.string(), resourceVersion: z.string() };
const routed = {
  link: TemporalEndpoint,
  conflictToken: z.string(),
  /** The manager identity is claimed first. */
  claim: z.boolean(),
};

export const Operation = z.discriminatedUnion('type', [
  /** Server-side apply to the object with this UID or, without one, to a name that is free. */
  z.object({ type: z.literal('apply'), body: Digest, uid: z.string().nullable() }),
  /** Create the object unless something has the name, which is then left as it is. */
  z.object({ type: z.literal('ensure'), body: Digest }),
  /** Merge this metadata into an object, and leave the rest of it as it is. */
  z.object({ type: z.literal('adopt'), body: Digest, uid: z.string() }),
  z.object({ type: z.literal('delete'), ...observed }),
  z.object({ type: z.literal('scale'), ...observed, from: z.int(), to: z.int() }),
  z.object({ type: z.literal('setCurrent'), ...routed, to: z.string().nullable() }),
  z.object({ type: z.literal('setRamp'), ...routed, to: z.string().nullable(), percentage: z.number() }),
  z.object({ type: z.literal('releaseManager'), ...routed }),
  z.object({ type: z.literal('deleteVersion'), ...routed, skipDrainage: z.boolean() }),
  z.object({ type: z.literal('deleteTemporalDeployment'), link: TemporalEndpoint }),
  z.object({
    type: z.literal('startGate'),
    link: TemporalEndpoint,
    workflowType: z.string(),
    taskQueue: z.string(),
    retry: z.string().nullable(),
    /** The run that failed, when this is a retry. */
    after: z.string().nullable(),
    /** That run is of an earlier ramp, and gives way however it stands. */
    replaces: z.boolean().optional(),
    input: Digest.optional(),
    inputFrom: GateInputFrom.optional(),
    encoding: z.enum(GATE_ENCODINGS),
    messageType: z.string().optional(),
  }),
  /** Pin these runs of the intent's build to another. `next` is where the list of them goes on. */
  z.object({
    type: z.literal('moveWorkflows'),
    link: TemporalEndpoint,
    command: z.string(),
    to: z.string(),
    runIDs: z.array(z.string()),
    next: z.string().nullable(),
  }),
]);
export type Operation = z.infer<typeof Operation>;
export type OperationOf<Type extends Operation['type']> = Extract<Operation, { type: Type }>;
export type TemporalOperation = Extract<Operation, { link: TemporalEndpoint }>;
export type ClusterOperation = Exclude<Operation, TemporalOperation>;

export const AUDIT_ACTIONS = ['apply', 'delete', 'scale', 'route', 'gate', 'command', 'move'] as const;
export type AuditAction = (typeof AUDIT_ACTIONS)[number];

export const AUDIT_OUTCOMES = ['pending', 'succeeded', 'failed', 'superseded'] as const;
export type AuditOutcome = (typeof AUDIT_OUTCOMES)[number];

export const AUDIT_ACTION_OF: Record<Operation['type'], AuditAction> = {
  apply: 'apply',
  ensure: 'apply',
  adopt: 'apply',
  delete: 'delete',
  scale: 'scale',
  setCurrent: 'route',
  setRamp: 'route',
  releaseManager: 'route',
  deleteVersion: 'delete',
  deleteTemporalDeployment: 'delete',
  startGate: 'gate',
  moveWorkflows: 'move',
};

/** How the audit names what lives in Temporal and not in the cluster. */
export const TEMPORAL_API_VERSION = 'api.temporal.io/v1';

export const Change = z.object({ path: z.string(), from: z.unknown(), to: z.unknown() });
export type Change = z.infer<typeof Change>;

export const Intent = z.object({
  operation: Operation,
  resource: ResourceRef,
  template: z.string().nullable(),
  reason: z.string(),
  /** The stream version of the event that led to this. */
  cause: z.int().nullable(),
  /** Literal `env` values are masked before they get here. */
  diff: z.array(Change),
});
export type Intent = z.infer<typeof Intent>;

export const Failure = z.object({
  /** `Invalid`: the server will never take this. `Conflict`: the name is another's. */
  code: z.enum(['Invalid', 'Conflict', 'Forbidden', 'Refused', 'Unavailable']),
  message: z.string(),
});
export type Failure = z.infer<typeof Failure>;

/** What a write left in the cluster. */
export const Written = z.object({
  uid: z.string(),
  resourceVersion: z.string(),
  /** A digest of the set of fields that Slipway manages in the object. It changes when another takes one. */
  fields: z.string(),
});
export type Written = z.infer<typeof Written>;
