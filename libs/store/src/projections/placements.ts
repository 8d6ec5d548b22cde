import { place, type Placement } from '#domain';
import { type Columns, toRows } from '../database/rows.js';
import { type Projection, upsert } from './projection.js';

const key = ['build_id', 'template', 'template_kind'];

const columns: Columns<Placement> = {
  build_id: ['text', (placement) => placement.buildID],
  template: ['text', (placement) => placement.template],
  template_kind: ['text', (placement) => placement.templateKind ?? ''],
  api_version: ['text', (placement) => placement.renders.apiVersion],
  kind: ['text', (placement) => placement.renders.kind],
  verdict: ['text', (placement) => placement.verdict],
  reason: ['text', (placement) => placement.reason],
};

/** One row for each template and build: whether the one applies to the other, and why. */
export const PLACEMENTS: Projection = {
  name: 'placements',
  key,
  columns,
  holds: 'latest',
  rows({ state }) {
    // The names in an adopted Deployment's annotations may repeat, and a repeated key would fail every append.
    const rows = toRows(columns, place(state));
    return [...new Map(rows.map((row) => [key.map((name) => row[name]).join('\0'), row])).values()];
  },
  // It compares with the table and not with the state before, for which another release may have written no rows.
  write: (p, stretch) => [
    `placed AS (SELECT * FROM ${p.rows(columns, PLACEMENTS.rows(stretch))})`,
    upsert(
      PLACEMENTS,
      `SELECT namespace, worker, placed.* FROM stream, placed
       EXCEPT SELECT namespace, worker, ${Object.keys(columns).join(', ')} FROM stream JOIN placements USING (namespace, worker)`,
    ),
    `placements_gone AS (
      DELETE FROM placements t USING stream WHERE (t.namespace, t.worker) = (stream.namespace, stream.worker)
        AND (${key.join(', ')}) NOT IN (SELECT ${key.join(', ')} FROM placed))`,
  ],
};

/** SQL for the `Placement[]` of the stream that a relation's row names, in no order. */
export function selectPlacements(relation: string): string {
  return `(SELECT coalesce(json_agg(json_build_object(
      'template', template, 'templateKind', nullif(template_kind, ''),
      'renders', json_build_object('apiVersion', api_version, 'kind', kind),
      'buildID', build_id, 'verdict', verdict, 'reason', reason)), '[]')
    FROM placements t WHERE (t.namespace, t.worker) = (${relation}.namespace, ${relation}.worker))`;
}
