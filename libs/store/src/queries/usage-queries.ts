import type { DataSource } from 'typeorm';
import type { UsageItem } from '#contracts';
import { whereEqual } from './paging.js';
import type { Period } from './period.js';

export interface UsageFilter extends Period {
  /** Absent for all. */
  namespaces?: readonly string[];
  worker?: string;
}

const HOURS = `extract(epoch FROM least(until, :until, now()) - greatest(since, :since))::float8 / 3600`;
const GIB = 2 ** 30;

export class UsageQueries {
  constructor(private readonly database: DataSource) {}

  /** A worker's builds come in the order in which they began, and a build's statuses likewise. */
  list({ namespaces, worker, since, until }: UsageFilter): Promise<UsageItem[]> {
    const query = this.database
      .createQueryBuilder()
      .select('namespace, worker, build_id AS "buildID", status')
      .addSelect(`sum(pods * ${HOURS})`, 'replicaHours')
      .addSelect(`sum(cpu * ${HOURS})`, 'cpuCoreHours')
      .addSelect(`sum(memory / ${GIB} * ${HOURS})`, 'memoryGibHours')
      .from('usage', 'span')
      .where('until > :since AND least(until, :until, now()) > greatest(since, :since)', {
        since: since === undefined ? '-infinity' : new Date(since),
        until: until === undefined ? 'infinity' : new Date(until),
      })
      .groupBy('namespace, worker, build_id, status')
      .orderBy(
        'namespace, worker, min(min(since)) OVER (PARTITION BY namespace, worker, build_id), build_id, min(since)',
      );
    whereEqual(query, { worker });
    if (namespaces) query.andWhere('namespace = ANY(:namespaces)', { namespaces });
    return query.getRawMany<UsageItem>();
  }
}
