import { chown, mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { postgresTool } from '../system/binaries.js';
import { freePort, LOOPBACK } from '../system/ports.js';
import { isolatedEnv, runOk } from '../system/process.js';
import { unprivilegedUser } from '../system/user.js';
import { defineServer, type Server } from './server.js';

const USER = 'slipway';

export async function preparePostgres(directory: string): Promise<{ server: Server; url: string }> {
  const data = join(directory, 'postgres');
  const user = await unprivilegedUser();
  await mkdir(data, { mode: 0o700 });
  if (user) await chown(data, user.uid, user.gid);
  await runOk(
    await postgresTool('initdb'),
    ['-D', data, '-U', USER, '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'],
    { ...user, cwd: directory, env: isolatedEnv(directory) },
  );

  const port = await freePort();
  const url = `postgres://${USER}@${LOOPBACK}:${port}/postgres`;
  const settings = [
    `listen_addresses=${LOOPBACK}`,
    `port=${port}`,
    'unix_socket_directories=',
    'max_connections=400',
    // Only a crash of the machine could tell the difference.
    'fsync=off',
  ];
  const server = defineServer('postgres', directory, {
    ...user,
    args: ['-D', data, ...settings.flatMap((setting) => ['-c', setting])],
    // SIGTERM would wait for clients to leave, and SIGKILL would leak shared memory.
    stopSignal: 'SIGINT',
    killSignal: 'SIGQUIT',
    ready: () => sql(url, 'SELECT 1'),
  });
  return { server, url };
}

/** Runs one statement on a connection of its own. */
export async function sql<Row extends object = Record<string, unknown>>(
  url: string,
  text: string,
  values?: unknown[],
): Promise<Row[]> {
  const client = new pg.Client({ connectionString: url, ssl: false, connectionTimeoutMillis: 5000 });
  // A lost connection also rejects the query, which is where it is reported.
  client.on('error', () => {});
  await client.connect();
  try {
    return (await client.query<Row>(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** Creates an empty database on the server of `url`, and gives its URL. */
export async function createDatabase(url: string, name: string): Promise<string> {
  await sql(url, `CREATE DATABASE ${pg.escapeIdentifier(name)}`);
  return new URL(`/${name}`, url).href;
}
