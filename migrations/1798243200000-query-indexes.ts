import type { MigrationInterface, QueryRunner } from 'typeorm';

// Lists are in recorded order, so each filter's index ends in that order and a page needs no sort.
// Times of occurrence follow that order only roughly: they are indexed within blocks of it, and a query
// first asks which blocks reach into its period (libs/store/src/queries/period.ts).

const INDEXES = {
  events_by_type: 'events (namespace, worker, type, version)',
  events_by_build: 'events (namespace, worker, build_id, version) WHERE build_id IS NOT NULL',
  events_by_time: 'events (namespace, worker, (version / 1024), occurred_at)',
  checkpoints_by_time: 'checkpoints (namespace, worker, latest_at, version)',
  audit_by_namespace: 'audit (namespace, position)',
  audit_by_worker: 'audit (worker, position)',
  audit_by_build: 'audit (build_id, position) WHERE build_id IS NOT NULL',
  audit_by_template: 'audit (template, position) WHERE template IS NOT NULL',
  audit_by_kind: 'audit (kind, position)',
  audit_by_name: 'audit (name, position)',
  audit_by_action: 'audit (action, position)',
  audit_by_outcome: 'audit (outcome, position)',
  audit_by_time: 'audit ((position / 8192), at)',
};

export class QueryIndexes1798243200000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const [name, on] of Object.entries(INDEXES)) await runner.query(`CREATE INDEX ${name} ON ${on}`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP INDEX ${Object.keys(INDEXES).join(', ')}`);
  }
}
