import type { DataSource } from 'typeorm';
import { WAKE_CHANNEL } from '../database/wake-ups.js';

export const LEASE_MS = 6000;

/** Sent in place of a key when the leader steps down. */
export const LEASE_RELEASED = '';

/** The row that elects the one replica which observes. Its epoch rises with each election and fences appends. */
export class Lease {
  constructor(private readonly database: DataSource) {}

  /** Tells this database's queue from that of another install on the same Redis. */
  async installId(): Promise<string> {
    const [row] = await this.database.query<{ install: string }[]>('SELECT install FROM lease');
    if (!row) throw new Error('the lease table has lost its row');
    return row.install;
  }

  /** Takes the lease if it is free, or extends it if it is the holder's. Gives the epoch while it is held. */
  async hold(holder: string): Promise<number | undefined> {
    const [row] = await this.database.query<{ epoch: number }[]>(
      `WITH held AS (
         UPDATE lease SET holder = $1, expires_at = clock_timestamp() + interval '${LEASE_MS} ms',
           epoch = CASE WHEN expires_at > clock_timestamp() THEN epoch ELSE epoch + 1 END
         WHERE holder = $1 OR expires_at <= clock_timestamp() RETURNING epoch)
       SELECT epoch FROM held`,
      [holder],
    );
    return row?.epoch;
  }

  async release(holder: string): Promise<void> {
    await this.database.query(
      `WITH released AS (UPDATE lease SET holder = NULL, expires_at = '-infinity' WHERE holder = $1 RETURNING epoch)
       SELECT pg_notify($2, $3) FROM released`,
      [holder, WAKE_CHANNEL, LEASE_RELEASED],
    );
  }
}
