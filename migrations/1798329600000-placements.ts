import type { MigrationInterface, QueryRunner } from 'typeorm';

// `template_kind` is the empty string for a ConfigMap that pods still reference after its template has gone.
const TABLE = `
  CREATE TABLE placements (
    namespace     text COLLATE "C" NOT NULL,
    worker        text COLLATE "C" NOT NULL,
    build_id      text COLLATE "C" NOT NULL,
    template      text COLLATE "C" NOT NULL,
    template_kind text COLLATE "C" NOT NULL,
    api_version   text COLLATE "C" NOT NULL,
    kind          text COLLATE "C" NOT NULL,
    verdict       text COLLATE "C" NOT NULL,
    reason        text NOT NULL,
    PRIMARY KEY (namespace, worker, build_id, template, template_kind)
  );
`;

// A replica of the release before writes this column until a rolling upgrade has replaced it.
const OLD_COLUMN = 'ALTER TABLE workers ALTER placements DROP NOT NULL;';

// `GRANT ... ON ALL TABLES` covers no later table, so an API with a role of its own could not read this one.
const GRANTS = `
  DO $$
  DECLARE granted record;
  BEGIN
    FOR granted IN
      SELECT privilege_type, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role
      FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) WHERE oid = 'workers'::regclass
    LOOP
      EXECUTE format('GRANT %s ON placements TO %s', granted.privilege_type, granted.role);
    END LOOP;
  END $$;
`;

export class Placements1798329600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLE + OLD_COLUMN + GRANTS);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE placements');
  }
}
