import type { MigrationInterface, QueryRunner } from 'typeorm';

// `json`, not `jsonb`: users' text may hold \u0000, and key order is kept.
// `worker` is the empty string in the stream of the install.

const LOG = `
  CREATE TABLE events (
    position       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    namespace      text COLLATE "C" NOT NULL,
    worker         text COLLATE "C" NOT NULL,
    version        integer NOT NULL,
    type           text COLLATE "C" NOT NULL,
    schema_version integer NOT NULL,
    build_id       text COLLATE "C",
    occurred_at    timestamptz NOT NULL,
    recorded_at    timestamptz NOT NULL,
    actor          json NOT NULL,
    data           json NOT NULL,
    UNIQUE (namespace, worker, version)
  );

  CREATE TABLE bodies (
    digest  text COLLATE "C" PRIMARY KEY,
    content json NOT NULL
  );

  CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
    BEGIN RAISE EXCEPTION '% is append-only', TG_TABLE_NAME; END
  $$;
  CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
  CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON bodies
    FOR EACH STATEMENT EXECUTE FUNCTION refuse_change();
`;

const COORDINATION = `
  CREATE TABLE lease (
    singleton  boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    install    uuid NOT NULL DEFAULT gen_random_uuid(),
    holder     text,
    epoch      integer NOT NULL DEFAULT 0,
    expires_at timestamptz NOT NULL DEFAULT '-infinity'
  );
  INSERT INTO lease DEFAULT VALUES;

  CREATE TABLE streams (
    namespace     text COLLATE "C" NOT NULL,
    worker        text COLLATE "C" NOT NULL,
    version       integer NOT NULL DEFAULT 0,
    turn          integer NOT NULL DEFAULT 0,
    claimed_until timestamptz,
    cleared       integer[] NOT NULL DEFAULT '{}',
    cleared_epoch integer,
    cleared_at    timestamptz,
    attempts      json NOT NULL DEFAULT '[]',
    PRIMARY KEY (namespace, worker)
  ) WITH (fillfactor = 50);
`;

const PROJECTIONS = `
  CREATE TABLE workers (
    namespace     text COLLATE "C" NOT NULL,
    worker        text COLLATE "C" NOT NULL,
    version       integer NOT NULL,
    present       boolean NOT NULL,
    state_version integer NOT NULL,
    state         json NOT NULL,
    placements    json NOT NULL,
    PRIMARY KEY (namespace, worker)
  );

  CREATE TABLE checkpoints (
    namespace     text COLLATE "C" NOT NULL,
    worker        text COLLATE "C" NOT NULL,
    version       integer NOT NULL,
    latest_at     timestamptz NOT NULL,
    state_version integer NOT NULL,
    state         json NOT NULL,
    PRIMARY KEY (namespace, worker, version)
  );

  CREATE TABLE audit (
    position  bigint PRIMARY KEY,
    namespace text COLLATE "C" NOT NULL,
    worker    text COLLATE "C" NOT NULL,
    version   integer NOT NULL,
    at        timestamptz NOT NULL,
    build_id  text COLLATE "C",
    template  text COLLATE "C",
    kind      text COLLATE "C" NOT NULL,
    name      text COLLATE "C" NOT NULL,
    action    text COLLATE "C" NOT NULL,
    cause     integer,
    outcome   text COLLATE "C" NOT NULL,
    error     text,
    UNIQUE (namespace, worker, version)
  );
`;

export class EventStore1798156800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(LOG + COORDINATION + PROJECTIONS);
  }

  down(): Promise<void> {
    return Promise.reject(new Error('the event store cannot be migrated away; drop the database instead'));
  }
}
