import { z } from 'zod';
import { CheckResult } from './analysis.js';
import { Conditions, Count, Timestamp } from './common.js';
import { ConnectionRef } from './connection.js';

const Version = z.object({
  buildID: z.string(),
  status: z.string(),
  healthySince: Timestamp.optional(),
  managedBy: z.string().optional(),
  taskQueues: z.array(z.object({ name: z.string() })).optional(),
  deployment: z
    .object({
      apiVersion: z.string(),
      kind: z.string(),
      namespace: z.string(),
      name: z.string(),
      uid: z.string(),
      resourceVersion: z.string(),
      fieldPath: z.string(),
    })
    .partial()
    .meta({ 'x-kubernetes-map-type': 'atomic' })
    .optional(),
});
export type VersionReport = z.infer<typeof Version>;

export const ROLLOUT_PHASES = ['Waiting', 'Ramping', 'Paused', 'Watching', 'Aborted', 'Complete'] as const;

export const RolloutStatus = z.object({
  buildID: z.string(),
  phase: z.enum(ROLLOUT_PHASES),
  step: z.int32().optional().describe('From 1.'),
  reason: z.string().optional().describe('As on the Ready condition.'),
  message: z.string().optional(),
  checks: z.array(CheckResult).optional(),
  checksSummary: z.string().optional(),
});
export type RolloutStatus = z.infer<typeof RolloutStatus>;

export const WorkerStatus = z
  .object({
    observedGeneration: z.int(),
    observedConnectionRef: z
      .object({ name: z.string(), objectRef: z.object({ apiGroup: z.string(), ...ConnectionRef.shape }) })
      .partial(),
    currentVersion: Version,
    targetVersion: Version.extend({
      rampPercentage: z.number().min(0).max(100).optional(),
      rampingSince: Timestamp.optional(),
      rampLastModifiedAt: Timestamp.optional(),
      testWorkflows: z
        .array(
          z.object({ workflowID: z.string(), runID: z.string(), status: z.string(), taskQueue: z.string() }),
        )
        .optional(),
    }),
    deprecatedVersions: z.array(
      Version.extend({
        drainedSince: Timestamp.optional(),
        eligibleForDeletion: z.boolean().optional(),
        message: z.string().optional().describe('Why the build is held, or why its removal fails.'),
      }),
    ),
    rollout: RolloutStatus,
    versionConflictToken: z.string().meta({ format: 'byte' }),
    versionCount: Count,
    lastModifierIdentity: z.string(),
    managerIdentity: z.string(),
    recordedEvents: z.int().describe("The length of the worker's history when this status was written."),
    conditions: Conditions,
  })
  .partial();
export type WorkerStatus = z.infer<typeof WorkerStatus>;

export type WorkerReason =
  | 'RolloutComplete'
  | 'WaitingForPollers'
  | 'WaitingForPromotion'
  | 'Ramping'
  | 'WaitingForApproval'
  | 'WaitingForData'
  | 'Watching'
  | 'RolloutPaused'
  | 'RolloutAborted'
  | 'ConnectionNotFound'
  | 'AuthSecretInvalid'
  | 'TemporalClientCreationFailed'
  | 'TemporalStateFetchFailed'
  | 'InvalidSpec'
  | 'ClusterConnectionUnsupported'
  | 'PlanGenerationFailed'
  | 'PlanExecutionFailed'
  | 'GateFailed'
  | 'ManagedByOther'
  | 'TooManyVersions'
  | 'WaitingForConfig'
  | 'BaseTemplateNotFound'
  | 'Deleting';

export interface WorkerProblem {
  reason: WorkerReason;
  message: string;
  /** The start of the message, where the rest quotes something that keeps changing. */
  gist?: string;
}
