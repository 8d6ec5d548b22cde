import type { DomainEvent, Fact, Intent, VersionStatus } from '#contracts';
import { copyName, evolve, INITIAL_STATE, type WorkerState } from '#domain';
import { createLogger } from '#platform';
import { EventStore, migrate, openDatabase } from '#store';
import { COPIES, inParallel } from './fleet.js';

export const WORKERS = 100;
export const BEGINNING = Date.parse('2030-01-01T00:00:00Z');
export const ROLLOUT_MS = 3_600_000;
const ROLLOUTS_PER_APPEND = 10;

export const workerAt = (index: number): { namespace: string; name: string } => ({
  namespace: `team-${index % 10}`,
  name: `worker-${index}`,
});

/** Writes the events of one worker's rollouts, an hour apart, shaped as the controller records them. */
class Chronicle {
  readonly events: DomainEvent[] = [];
  private at = BEGINNING;

  constructor(
    private readonly name: string,
    private readonly from: WorkerState,
  ) {}

  rollout(number: number): void {
    this.at = BEGINNING + number * ROLLOUT_MS;
    if (number === 0) this.introduce();
    const [fresh = '', previous = '', oldest = ''] = [0, 1, 2].map((age) => `v${number - age}`);
    this.add({ type: 'TargetChanged', data: { from: number > 0 ? previous : null, to: fresh } }, fresh);
    this.move(fresh, null, 'NotRegistered', 'Inactive', 'Current');
    for (const template of Object.keys(COPIES)) this.write(template, fresh, 'apply');
    if (number > 0) this.move(previous, 'Current', 'Draining', 'Drained');
    if (number < 2) return;
    this.move(oldest, 'Drained', null);
    for (const template of Object.keys(COPIES)) this.write(template, oldest, 'delete');
  }

  private introduce(): void {
    this.add({
      type: 'WorkerObserved',
      data: {
        uid: this.name,
        generation: 1,
        mode: 'standalone',
        strategy: 'AllAtOnce',
        replicas: null,
        drainingReplicas: null,
      },
    });
    for (const [name, { apiVersion, kind }] of Object.entries(COPIES)) {
      const rest = { deleting: false, family: null, versionStatuses: null, body: null, problem: null };
      this.add({
        type: 'TemplateObserved',
        data: {
          name,
          kind: 'WorkerResourceTemplate',
          uid: name,
          generation: 1,
          renders: { apiVersion, kind },
          ...rest,
        },
      });
    }
  }

  private move(buildID: string, ...path: (VersionStatus | null)[]): void {
    for (const [index, to] of path.slice(1).entries())
      this.add({ type: 'VersionStatusChanged', data: { from: path[index] ?? null, to } }, buildID);
  }

  private write(template: string, buildID: string, type: 'apply' | 'delete'): void {
    const { apiVersion = '', kind = '' } = COPIES[template] ?? {};
    const observed = { uid: `${this.name}-${template}-${buildID}`, resourceVersion: '1' };
    const data: Intent = {
      operation: type === 'apply' ? { type, body: '0'.repeat(64), uid: null } : { type, ...observed },
      resource: { apiVersion, kind, name: copyName(this.name, template, buildID) },
      template,
      reason: `Build ${buildID} is Current, and ${template} selects every status.`,
      cause: this.from.version + this.events.length,
      diff:
        type === 'apply'
          ? ['a', 'b', 'c', 'd'].map((field) => ({ path: `spec.${field}`, from: null, to: buildID }))
          : [],
    };
    const intent = this.add({ type: 'ActionIntended', data }, buildID);
    this.add(
      {
        type: 'ActionSucceeded',
        data: { intent, written: type === 'apply' ? { ...observed, fields: '0'.repeat(16) } : null },
      },
      buildID,
    );
  }

  private add(fact: Fact, buildID: string | null = null): number {
    const version = this.from.version + this.events.length + 1;
    this.events.push({
      ...fact,
      version,
      buildID,
      occurredAt: (this.at += 1000),
      actor: { source: 'slipway', name: null },
    });
    return version;
  }
}

/** Fills a database through the real store until it has this many events. Gives the number of rollouts. */
export async function seedHistory(url: string, events: number): Promise<number> {
  const logger = createLogger('bench', 'error');
  await migrate(url, logger);
  const database = await openDatabase({ url, logger });
  await database.query(`UPDATE lease SET epoch = 1, expires_at = 'infinity'`);
  const store = new EventStore(database);
  const streams = Array.from({ length: WORKERS }, (_, index) => ({
    ...workerAt(index),
    state: INITIAL_STATE,
  }));
  let rollouts = 0;
  for (
    ;
    streams.reduce((sum, { state }) => sum + state.version, 0) < events;
    rollouts += ROLLOUTS_PER_APPEND
  ) {
    await inParallel(streams, 2, async (stream) => {
      const chronicle = new Chronicle(stream.name, stream.state);
      for (let i = 0; i < ROLLOUTS_PER_APPEND; i++) chronicle.rollout(rollouts + i);
      const append = {
        key: `${stream.namespace}/${stream.name}`,
        before: stream.state,
        turn: 0,
        events: chronicle.events,
      };
      if (!(await store.append(append, { epoch: 1, dispatch: [] }))) throw new Error('an append was refused');
      stream.state = chronicle.events.reduce(evolve, stream.state);
    });
  }
  await database.query('VACUUM ANALYZE');
  await database.destroy();
  return rollouts;
}
