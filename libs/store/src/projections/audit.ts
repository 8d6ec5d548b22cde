import { AUDIT_ACTION_OF, type AuditAction, type AuditOutcome, Kinds } from '#contracts';
import { type Columns, type Row, toRows } from '../database/rows.js';
import type { Projection, Step, Stretch } from './projection.js';

interface AuditResult {
  /** The stream version of the intent. */
  version: number;
  outcome: AuditOutcome;
  error: string | null;
}

/** What the audit is searched by. The rest of an entry is in its `ActionIntended` or `CommandHandled`. */
export interface AuditRow extends AuditResult {
  position?: string;
  at: number;
  buildID: string | null;
  template: string | null;
  kind: string;
  name: string;
  action: AuditAction;
  cause: number | null;
}

const resultColumns: Columns<AuditResult> = {
  version: ['integer', (row) => row.version],
  outcome: ['text', (row) => row.outcome],
  error: ['text', (row) => row.error],
};

const columns: Columns<AuditRow> = {
  ...resultColumns,
  position: ['bigint', (row) => row.position ?? null],
  at: ['timestamptz', (row) => row.at],
  build_id: ['text', (row) => row.buildID],
  template: ['text', (row) => row.template],
  kind: ['text', (row) => row.kind],
  name: ['text', (row) => row.name],
  action: ['text', (row) => row.action],
  cause: ['integer', (row) => row.cause],
};

function openedBy({ event }: Step): AuditRow[] {
  const { version, position, occurredAt: at, buildID } = event;
  if (event.type === 'CommandHandled') {
    const { name, phase, message } = event.data;
    const result =
      phase === 'Done'
        ? ({ outcome: 'succeeded', error: null } as const)
        : ({ outcome: 'failed', error: message } as const);
    const command = {
      kind: Kinds.WorkerCommand.kind,
      name,
      action: 'command',
      template: null,
      cause: null,
    } as const;
    return [{ version, position, at, buildID, ...command, ...result }];
  }
  if (event.type !== 'ActionIntended') return [];
  const { operation, resource, template, cause } = event.data;
  const { kind, name } = resource;
  const action = AUDIT_ACTION_OF[operation.type];
  return [
    { version, position, at, buildID, template, kind, name, action, cause, outcome: 'pending', error: null },
  ];
}

function settledBy({ before, event }: Step): AuditResult[] {
  switch (event.type) {
    case 'ActionSucceeded':
      return [{ version: event.data.intent, outcome: 'succeeded', error: null }];
    case 'ActionFailed':
      return [{ version: event.data.intent, outcome: 'failed', error: event.data.failure.message }];
    case 'ActionSuperseded': {
      // An intent that failed and is then no longer wanted has still failed.
      const failed = before.intents.some(({ id, failure }) => id === event.data.intent && failure);
      return failed ? [] : [{ version: event.data.intent, outcome: 'superseded', error: null }];
    }
    default:
      return [];
  }
}

function lastResults({ steps }: Stretch): Map<number, AuditResult> {
  return new Map(steps.flatMap(settledBy).map((result) => [result.version, result]));
}

/** Some earlier entries and those that the stretch opens, each with its last outcome. */
export function auditAfter(earlier: readonly AuditRow[], stretch: Stretch): AuditRow[] {
  const results = lastResults(stretch);
  return [...earlier, ...stretch.steps.flatMap(openedBy)].map((row) => ({
    ...row,
    ...results.get(row.version),
  }));
}

export const auditRows = (entries: readonly AuditRow[]): Row[] => toRows(columns, entries);

/** One row for each intent and each command. It is written beside an `appended` clause, since only that knows an event's position. */
export const AUDIT: Projection = {
  name: 'audit',
  key: ['version'],
  columns,
  holds: 'history',
  rows: (stretch) => auditRows(auditAfter([], stretch)),
  justifiedBy: `e.version = t.version AND e.type IN ('ActionIntended', 'CommandHandled')`,
  write(p, stretch) {
    const opened = AUDIT.rows(stretch);
    const first = stretch.steps[0]?.event.version ?? 0;
    const settled = [...lastResults(stretch).values()].filter(({ version }) => version < first);
    const clauses: string[] = [];
    if (opened.length > 0) {
      const names = Object.keys(columns).filter((name) => name !== 'position');
      clauses.push(`audit_opened AS (
        INSERT INTO audit (position, namespace, worker, ${names.join(', ')})
        SELECT position, namespace, worker, item.* FROM appended JOIN ${p.rows(columns, opened, names)} USING (version))`);
    }
    if (settled.length > 0) {
      clauses.push(`audit_settled AS (
        UPDATE audit SET outcome = item.outcome, error = item.error FROM stream, ${p.items(resultColumns, settled)}
        WHERE (audit.namespace, audit.worker, audit.version) = (stream.namespace, stream.worker, item.version))`);
    }
    return clauses;
  },
};
