import { DataSource, type EntitySchema } from 'typeorm';
import { type Logger, messageOf, redactUrl } from '#platform';
import { MIGRATIONS } from '../../../../migrations/index.js';

export interface DatabaseOptions {
  url: string;
  logger: Logger;
  poolSize?: number;
  entities?: EntitySchema[];
  /** A silent server fails a query after this long. Omit it for work of any length. */
  queryTimeoutMs?: number;
}

/** Advisory locks. They are per database, so installs that share a server do not share them. */
export const LOCKS = { migrations: 0x51_19_00, eventOrder: 0x51_19_01 } as const;

export const CONNECT_TIMEOUT_MS = 5000;

export async function openDatabase(options: DatabaseOptions): Promise<DataSource> {
  const { url, logger, poolSize = 10, entities, queryTimeoutMs } = options;
  const database = new DataSource({
    type: 'postgres',
    url,
    applicationName: 'slipway',
    poolSize,
    connectTimeoutMS: CONNECT_TIMEOUT_MS,
    installExtensions: false,
    entities,
    migrations: MIGRATIONS,
    logger: 'debug',
    poolErrorHandler: (error: unknown) => logger.debug({ error }, 'an idle database connection broke'),
    extra: { query_timeout: queryTimeoutMs, keepAlive: true },
  });
  try {
    return await database.initialize();
  } catch (error) {
    throw new Error(`cannot connect to Postgres at ${redactUrl(url)}: ${messageOf(error)}`, { cause: error });
  }
}
