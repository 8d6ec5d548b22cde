import { stringify } from 'csv-stringify/sync';
import { actorName, type AuditEntry } from '#contracts';

export interface ExportFormat {
  contentType: string;
  header: string;
  encode: (entries: AuditEntry[]) => string;
}

const COLUMNS: Record<string, (entry: AuditEntry) => string | null> = {
  id: (entry) => entry.id,
  at: (entry) => entry.at,
  namespace: (entry) => entry.namespace,
  worker: (entry) => entry.worker,
  buildID: (entry) => entry.buildID,
  template: (entry) => entry.template,
  apiVersion: (entry) => entry.resource.apiVersion,
  kind: (entry) => entry.resource.kind,
  name: (entry) => entry.resource.name,
  action: (entry) => entry.action,
  outcome: (entry) => entry.outcome,
  reason: (entry) => entry.reason,
  causeEventId: (entry) => entry.causeEventId,
  actorSource: (entry) => entry.actor.source,
  actorName: (entry) => actorName(entry.actor),
  diff: (entry) => JSON.stringify(entry.diff),
  error: (entry) => entry.error,
  redacted: (entry) => String(entry.redacted),
};

function csv(rows: (string | null)[][]): string {
  // Spreadsheets skip blanks before a formula, and some split cells at a semicolon or a tab.
  return stringify(
    rows.map((row) => row.map((cell) => cell?.trimStart())),
    { escape_formulas: true, quoted_match: /[;\t\r\n]/, record_delimiter: '\r\n' },
  );
}

export const EXPORT_FORMATS: Record<'ndjson' | 'csv', ExportFormat> = {
  ndjson: {
    contentType: 'application/x-ndjson',
    header: '',
    encode: (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''),
  },
  csv: {
    contentType: 'text/csv; charset=utf-8',
    header: csv([Object.keys(COLUMNS)]),
    encode: (entries) => csv(entries.map((entry) => Object.values(COLUMNS).map((cell) => cell(entry)))),
  },
};
