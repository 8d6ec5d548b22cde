import { z } from 'zod';
import { AUDIT_ACTIONS, AUDIT_OUTCOMES, Change } from '../events/action.js';
import { Actor, Readiness, Status, TemplateKind, Warning } from '../events/facts.js';
import { ResourceRef } from '../kubernetes.js';
import { MODES } from '../names.js';
import { CommandObject } from '../resources/command.js';
import { Timestamp } from '../resources/common.js';
import { Strategy } from '../resources/rollout.js';
import { RolloutStatus } from '../resources/worker-status.js';

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

const redacted = z.boolean().describe('Content is left out, since the caller may not get this kind.');

export const CopyState = z.enum(['pending', 'applied', 'deleting', 'failed']);
export type CopyState = z.infer<typeof CopyState>;

export const CopyView = z.object({
  template: z.string().nullable().describe("null for the build's own Service."),
  ...ResourceRef.shape,
  state: CopyState,
});
export type CopyView = z.infer<typeof CopyView>;

export const PinnedWork = z.object({
  count: z.int(),
  oldestStartedAt: Timestamp.nullable(),
  types: z.array(z.object({ name: z.string(), count: z.int() })).describe('The 20 most frequent, at most.'),
  query: z.string().describe('Lists them in Temporal.'),
  countedAt: Timestamp.describe('When these figures were first found. A count that agrees changes nothing.'),
});
export type PinnedWork = z.infer<typeof PinnedWork>;

export const VersionView = z.object({
  buildID: z.string(),
  status: Status.nullable().describe('null while it is not yet known.'),
  since: Timestamp,
  deployment: z.string().nullable(),
  pinned: z
    .union([PinnedWork, z.boolean()])
    .describe('What holds a Draining build, once that is counted. Otherwise the same as keptAsDraining.'),
  keptAsDraining: z.boolean().describe('It has running pinned workflows that its status does not show.'),
  replicas: z
    .object({ desired: z.int(), ready: z.int() })
    .nullable()
    .describe('null without a Deployment, and for a past moment.'),
  rampPercentage: z.number().nullable().describe('null unless it is Ramping.'),
  asleep: z.boolean(),
  scaleDownAt: Timestamp.nullable().describe('null while it has work, and for a past moment.'),
  deleteAt: Timestamp.nullable(),
  standby: z.boolean().describe('Routing may return to it, so it is kept as if it were Current.'),
  resources: z.array(CopyView),
});
export type VersionView = z.infer<typeof VersionView>;

export const WorkerView = z.object({
  namespace: z.string(),
  name: z.string(),
  present: z.boolean().describe('false before the worker is created and after it is gone.'),
  deleting: z.boolean(),
  mode: z.enum(MODES).nullable(),
  strategy: Strategy.nullable(),
  currentBuildID: z.string().nullable(),
  targetBuildID: z.string().nullable(),
  ramp: z.object({ buildID: z.string(), percentage: z.number() }).nullable(),
  readiness: Readiness.nullable(),
  rollout: RolloutStatus.nullable().describe('null in companion mode, and without a target.'),
  warnings: z.array(Warning),
  versions: z.array(VersionView),
  unreadable: z.string().optional().describe("Why this worker's events cannot be folded."),
});
export type WorkerView = z.infer<typeof WorkerView>;
export const WorkerPage = pageOf(WorkerView);

export const EventView = z.object({
  id: z.string(),
  version: z.int().describe("The place in its worker's stream, by which other events refer to it."),
  type: z.string(),
  namespace: z.string(),
  worker: z.string().nullable().describe('null for what belongs to the install.'),
  buildID: z.string().nullable(),
  occurredAt: Timestamp,
  recordedAt: Timestamp,
  actor: Actor,
  data: z.record(z.string(), z.unknown()),
  redacted: redacted.optional(),
  unreadable: z.string().optional().describe('Why its data is left out.'),
});
export type EventView = z.infer<typeof EventView>;
export const EventPage = pageOf(EventView);

export const AuditEntry = z.object({
  id: z.string().describe('The ID of its ActionIntended or CommandHandled event.'),
  at: Timestamp,
  namespace: z.string(),
  worker: z.string().nullable().describe('null for base templates.'),
  buildID: z.string().nullable(),
  template: z.string().nullable(),
  resource: ResourceRef,
  action: z.enum(AUDIT_ACTIONS),
  outcome: z.enum(AUDIT_OUTCOMES),
  reason: z.string(),
  causeEventId: z.string().nullable(),
  actor: Actor,
  diff: z.array(Change),
  error: z.string().nullable(),
  redacted,
});
export type AuditEntry = z.infer<typeof AuditEntry>;
export const AuditPage = pageOf(AuditEntry);

export const ExplainItem = z.object({
  template: z.string(),
  templateKind: TemplateKind.nullable().describe('null for a ConfigMap that outlives its template.'),
  kind: z.string().describe('The kind of its copies.'),
  buildID: z.string(),
  applies: z.boolean(),
  state: CopyState.nullable().describe('null where the build has no copy.'),
  reason: z.string(),
});
export type ExplainItem = z.infer<typeof ExplainItem>;

export const Explanation = z.object({
  readiness: Readiness.nullable().describe('Whether the worker is done, and if not, what it waits for.'),
  rollout: RolloutStatus.nullable(),
  items: z.array(ExplainItem),
  warnings: z.array(Warning),
});
export type Explanation = z.infer<typeof Explanation>;

export const PlanItem = z.object({
  action: z.enum(['apply', 'delete']),
  template: z.string(),
  buildID: z.string(),
  resource: ResourceRef,
  reason: z.string(),
  diff: z.array(Change),
  redacted,
});
export type PlanItem = z.infer<typeof PlanItem>;

export const Plan = z.object({
  items: z.array(PlanItem).describe('In the order of a hand-over: deletes before applies.'),
  notes: z.array(z.string()).describe('What else would follow, such as a new build.'),
  warnings: z.array(Warning),
});
export type Plan = z.infer<typeof Plan>;

export const UsageItem = z.object({
  namespace: z.string(),
  worker: z.string(),
  buildID: z.string(),
  status: Status.nullable().describe('null for the time before it was known.'),
  replicaHours: z.number(),
  cpuCoreHours: z.number(),
  memoryGibHours: z.number(),
});
export type UsageItem = z.infer<typeof UsageItem>;

export const Usage = z.object({ items: z.array(UsageItem) });
export type Usage = z.infer<typeof Usage>;

export const CommandList = z.object({ items: z.array(CommandObject).describe('Oldest first.') });
export type CommandList = z.infer<typeof CommandList>;

export const Problem = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string(),
  errors: z
    .array(z.object({ path: z.array(z.union([z.string(), z.int()])), message: z.string() }))
    .optional(),
});
export type Problem = z.infer<typeof Problem>;
