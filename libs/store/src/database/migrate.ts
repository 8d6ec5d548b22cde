import { type DataSource, MigrationExecutor } from 'typeorm';
import { type Logger, messageOf } from '#platform';
import { MIGRATIONS } from '../../../../migrations/index.js';
import { LOCKS, openDatabase } from './database.js';

/** Only reads, so that a read-only role can start against a database that is current. */
async function isCurrent(database: DataSource): Promise<boolean> {
  const [table] = await database.query<{ found: boolean }[]>(
    `SELECT to_regclass('migrations') IS NOT NULL AS found`,
  );
  const rows = table?.found ? await database.query<{ name: string }[]>('SELECT name FROM migrations') : [];
  const unknown = rows.find(({ name }) => !MIGRATIONS.some((migration) => migration.name === name));
  if (unknown) {
    throw new Error(
      `the database is newer than this program: it has the migration ${unknown.name}; upgrade Slipway`,
    );
  }
  return rows.length === MIGRATIONS.length;
}

async function runPending(database: DataSource): Promise<string[]> {
  const runner = database.createQueryRunner();
  try {
    // One transaction holds the lock and the changes, so a process that dies leaves neither behind.
    await runner.startTransaction();
    await runner.query('SELECT pg_advisory_xact_lock($1)', [LOCKS.migrations]);
    const executed = await new MigrationExecutor(database, runner).executePendingMigrations();
    await runner.commitTransaction();
    return executed.map(({ name }) => name);
  } catch (error) {
    throw new Error(`cannot migrate the database: ${messageOf(error)}`, { cause: error });
  } finally {
    await runner.release();
  }
}

/** Brings the database up to date and gives the names of the migrations that it ran. */
export async function migrate(url: string, logger: Logger): Promise<string[]> {
  const database = await openDatabase({ url, logger, poolSize: 2 });
  try {
    return (await isCurrent(database)) ? [] : await runPending(database);
  } finally {
    await database.destroy();
  }
}
