import { z } from 'zod';
import { AUDIT_ACTIONS, AUDIT_OUTCOMES } from '../events/action.js';
import { EVENT_TYPES } from '../events/events.js';
import { Status, TemplateKind } from '../events/facts.js';
import { CommandFields, withCommandRules } from '../resources/command.js';
import { ObjectName, Verbatim } from '../resources/common.js';
import { parseAgo, parseInstant } from './time.js';

export const DEFAULT_LIMIT = 100;
export const MAX_LIMIT = 1000;

const Text = z
  .string()
  .min(1, 'must not be empty')
  .max(512)
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'must be printable text');

/** An event's place in the log, which Postgres holds as a bigint. */
export const EventId = z.string().regex(/^(0|[1-9]\d{0,14})$/, 'must be an ID that this API gave');

function time(parse: (text: string) => number | undefined, alternative = '') {
  return z
    .string()
    .max(64)
    .transform((text, context) => {
      const at = parse(text);
      if (at === undefined) context.addIssue(`must be a time such as 2026-01-31T02:10:00Z${alternative}`);
      return at;
    })
    .optional();
}

const period = {
  since: time(
    (text) => parseInstant(text, 'up') ?? parseAgo(text, Date.now()),
    ' or a duration such as 24h',
  ).describe('What occurred at this time or later: RFC 3339, or a duration before now such as 24h.'),
  until: time((text) => parseInstant(text, 'up')).describe('What occurred before this time: RFC 3339.'),
};

const paging = {
  limit: z
    .preprocess(
      (text) => (typeof text === 'string' && /^\d+$/.test(text) ? Number(text) : text),
      z.int(`must be a whole number from 1 to ${MAX_LIMIT}`).min(1).max(MAX_LIMIT),
    )
    .optional()
    .describe(`The most items to give; ${DEFAULT_LIMIT} by default.`),
  cursor: EventId.optional().describe('The nextCursor of the page before.'),
  order: z.enum(['asc', 'desc']).default('asc'),
};

export const NoParameters = z.strictObject({});

export const WorkerPath = z.strictObject({ namespace: Text, name: Text });
export type WorkerPath = z.output<typeof WorkerPath>;

export const WorkersParameters = z.strictObject({
  namespace: Text.optional(),
  name: Text.optional(),
  includeDeleted: z.enum(['true', 'false']).default('false'),
  ...paging,
  cursor: z.base64url('must be a cursor that this API gave').max(1024).optional(),
});
export type WorkersParameters = z.output<typeof WorkersParameters>;

export const MomentParameters = z.strictObject({
  at: time((text) => parseInstant(text, 'down')).describe('A past moment, in RFC 3339; now by default.'),
});
export type MomentParameters = z.output<typeof MomentParameters>;

export const HistoryParameters = z.strictObject({
  id: EventId.optional().describe("One event, such as an audit entry's causeEventId."),
  buildID: Text.optional(),
  type: z.enum(EVENT_TYPES).optional(),
  ...period,
  ...paging,
});
export type HistoryParameters = z.output<typeof HistoryParameters>;

export const AuditParameters = z.strictObject({
  namespace: Text.optional(),
  worker: Text.optional(),
  buildID: Text.optional(),
  template: Text.optional(),
  kind: Text.optional().describe('The kind of the object that was written.'),
  name: Text.optional().describe('The name of the object that was written.'),
  action: z.enum(AUDIT_ACTIONS).optional(),
  outcome: z.enum(AUDIT_OUTCOMES).optional(),
  ...period,
  ...paging,
  format: z
    .enum(['json', 'ndjson', 'csv'])
    .default('json')
    .describe('ndjson and csv stream every match, unless a limit is given.'),
});
export type AuditParameters = z.output<typeof AuditParameters>;

export const UsageParameters = z
  .strictObject({ namespace: Text.optional(), worker: Text.optional(), ...period })
  .refine(({ since = -Infinity, until = Infinity }) => since <= until, {
    path: ['until'],
    message: 'must not be before since',
  });
export type UsageParameters = z.output<typeof UsageParameters>;

export const StreamParameters = z.strictObject({ namespace: Text.optional() });
export type StreamParameters = z.output<typeof StreamParameters>;

export const ProposedTemplate = z.looseObject({
  apiVersion: z.string(),
  kind: TemplateKind,
  metadata: z.looseObject({ name: ObjectName, namespace: z.string().optional() }),
  spec: Verbatim,
});
export type ProposedTemplate = z.output<typeof ProposedTemplate>;

export const PlanRequest = z.strictObject({
  templates: z
    .array(ProposedTemplate)
    .max(100)
    .default([])
    .describe('Each is added, or replaces the template of its kind and name.'),
  statuses: z.record(z.string(), Status).default({}).describe('By Build ID.'),
});
export type PlanRequest = z.output<typeof PlanRequest>;

export const CommandRequest = withCommandRules(
  CommandFields.omit({ workerDeploymentRef: true, requestedBy: true }).strict(),
);
export type CommandRequest = z.output<typeof CommandRequest>;
