import type { MigrationInterface, QueryRunner } from 'typeorm';

// Replica counts and counts of pinned workflows move too often to be events. Neither table follows from the log.
// A span of `usage` lasts while `until` is infinity, so nothing has to be written to say that it still does.
const TABLES = `
  CREATE TABLE figures (
    namespace text COLLATE "C" NOT NULL,
    worker    text COLLATE "C" NOT NULL,
    builds    json NOT NULL,
    PRIMARY KEY (namespace, worker)
  );

  CREATE TABLE usage (
    namespace text COLLATE "C" NOT NULL,
    worker    text COLLATE "C" NOT NULL,
    build_id  text COLLATE "C" NOT NULL,
    status    text COLLATE "C",
    pods      integer NOT NULL,
    cpu       float8 NOT NULL,
    memory    float8 NOT NULL,
    since     timestamptz NOT NULL,
    until     timestamptz NOT NULL DEFAULT 'infinity',
    PRIMARY KEY (namespace, worker, build_id, since)
  );
  CREATE INDEX usage_by_end ON usage (namespace, worker, until);
`;

// `GRANT ... ON ALL TABLES` covers no later table, so an API with a role of its own could not read these.
const GRANTS = `
  DO $$
  DECLARE granted record;
  BEGIN
    FOR granted IN
      SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role
      FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) WHERE oid = 'workers'::regclass
    LOOP
      EXECUTE format('GRANT %s ON figures, usage TO %s', granted.privilege_type, granted.role);
    END LOOP;
  END $$;
`;

export class Figures1798502400000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLES + GRANTS);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE figures, usage');
  }
}
