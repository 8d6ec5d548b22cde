import { once } from 'node:events';
import pg from 'pg';
import { type Logger, sleep } from '#platform';
import { CONNECT_TIMEOUT_MS } from './database.js';

export const WAKE_CHANNEL = 'slipway_wake';

/** Hears what other replicas have finished, until the signal aborts. Timers cover any notice that is lost. */
export async function listenForWakeUps(
  url: string,
  logger: Logger,
  signal: AbortSignal,
  wake: (key: string) => void,
): Promise<void> {
  while (!signal.aborted) {
    const client = new pg.Client({
      connectionString: url,
      application_name: 'slipway',
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      keepAlive: true,
    });
    client.on('notification', ({ payload = '' }) => wake(payload));
    client.on('error', (error) => logger.debug({ error }, 'the wake-up connection broke'));
    try {
      await client.connect();
      await client.query(`LISTEN ${WAKE_CHANNEL}`);
      await once(client, 'end', { signal });
    } catch (error) {
      if (!signal.aborted) logger.debug({ error }, 'cannot listen for wake-ups');
    }
    client.end().catch(() => undefined);
    await sleep(1000, signal);
  }
}
