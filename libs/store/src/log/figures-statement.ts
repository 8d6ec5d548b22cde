import { parseKey } from '#contracts';
import type { BuildFigures, Load } from '#domain';
import { type Columns, Parameters } from '../database/rows.js';

const SPAN: Columns<Load & Pick<BuildFigures, 'buildID' | 'status'>> = {
  build_id: ['text', (span) => span.buildID],
  status: ['text', (span) => span.status],
  pods: ['integer', (span) => span.pods],
  cpu: ['float8', (span) => span.cpu],
  memory: ['float8', (span) => span.memory],
};
const NAMES = Object.keys(SPAN).join(', ');

/** Stores a worker's figures under the leader's lease. Each build whose load or status differs ends a span and begins the next. */
export function figuresStatement(
  key: string,
  figures: readonly BuildFigures[],
  epoch: number,
): [string, unknown[]] {
  const { namespace, name } = parseKey(key);
  const p = new Parameters();
  const spans = figures.flatMap(({ buildID, status, load }) => (load ? { buildID, status, ...load } : []));
  const isOpen = `(u.namespace, u.worker, u.until) = (stream.namespace, stream.worker, 'infinity')`;
  const sql = `
    WITH stream AS (
      INSERT INTO figures (namespace, worker, builds)
      SELECT ${p.add(namespace, 'text')}, ${p.add(name, 'text')}, ${p.add(JSON.stringify(figures), 'json')}
      FROM lease WHERE epoch = ${p.add(epoch, 'integer')} AND expires_at > clock_timestamp()
      ON CONFLICT (namespace, worker) DO UPDATE SET builds = excluded.builds
      RETURNING namespace, worker),
    seen AS (SELECT * FROM ${p.items(SPAN, spans)}),
    ended AS (
      UPDATE usage u SET until = greatest(now(), since) FROM stream
      WHERE ${isOpen} AND NOT EXISTS (SELECT ${NAMES} FROM seen INTERSECT SELECT ${NAMES}))
    INSERT INTO usage (namespace, worker, since, ${NAMES})
    SELECT namespace, worker, now(), begun.*
    FROM stream, LATERAL (SELECT * FROM seen EXCEPT SELECT ${NAMES} FROM usage u WHERE ${isOpen}) begun`;
  return [sql, p.values];
}
