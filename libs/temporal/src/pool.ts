import { createHash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { Budget } from './budget.js';
import type { Endpoint } from './connection.js';
import { WorkflowMover } from './mover.js';
import { TemporalReader } from './reader.js';
import { type CallListener, Session } from './session.js';
import { TemporalWriter } from './writer.js';

const IDLE_MS = 10 * 60_000;

interface Pooled {
  session: Session;
  reader: TemporalReader;
}

function fingerprint({ address, namespace, tls, apiKey }: Endpoint): string {
  const certificates = [tls?.ca, tls?.client?.crt, tls?.client?.key].map((pem) => pem?.toString());
  return createHash('sha256')
    .update(JSON.stringify([address, namespace, Boolean(tls), tls?.serverName, apiKey, certificates]))
    .digest('hex');
}

/** One connection for each endpoint, so rotated credentials get a new one, and one budget for each namespace. */
export class TemporalPool {
  private readonly budgets = new Map<string, Budget>();
  private readonly pooled = new LRUCache<string, Pooled>({
    ttl: IDLE_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
    dispose: ({ session }) => session.close(),
  });

  constructor(private readonly called: CallListener) {}

  reader(endpoint: Endpoint): TemporalReader {
    return this.open(endpoint).reader;
  }

  writer(endpoint: Endpoint, deploymentName: string, identity: string): TemporalWriter {
    return new TemporalWriter(this.open(endpoint).session, deploymentName, identity);
  }

  mover(endpoint: Endpoint, deploymentName: string, identity: string): WorkflowMover {
    return new WorkflowMover(this.open(endpoint).session, deploymentName, identity);
  }

  private open(endpoint: Endpoint): Pooled {
    const key = fingerprint(endpoint);
    const known = this.pooled.get(key);
    if (known) return known;
    const place = `${endpoint.address}/${endpoint.namespace}`;
    const budget = this.budgets.get(place) ?? new Budget();
    this.budgets.set(place, budget);
    const session = new Session(endpoint, budget, this.called);
    const opened = { session, reader: new TemporalReader(session) };
    this.pooled.set(key, opened);
    return opened;
  }
}
