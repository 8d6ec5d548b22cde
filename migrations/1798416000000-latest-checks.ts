import type { MigrationInterface, QueryRunner } from 'typeorm';

// The figures of a rollout's checks move at every look, so they are kept beside the log and not in it.
export class LatestChecks1798416000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE streams ADD latest_checks json');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE streams DROP latest_checks');
  }
}
