import { Inject } from '@nestjs/common';
import { Command, CommandHandler, EventBus, type ICommandHandler } from '@nestjs/cqrs';
import pLimit from 'p-limit';
import { AUDIT_ACTION_OF, type JsonObject, type Operation, parseKey } from '#contracts';
import { conclude, maskEnvIn, type OpenIntent, type Outcome } from '#domain';
import { type Logger, LOGGER } from '#platform';
import { Bodies, type Claim, EventStore } from '#store';
import { Metrics, Recorded } from '../health/metrics.js';
import { Leadership } from '../observe/leadership.js';
import { ClaimHold, NoLongerCleared } from './claim-hold.js';
import { ClusterWrites } from './cluster-writes.js';
import { failureOf } from './failures.js';
import type { Task } from './task.js';
import { TemporalWrites } from './temporal-writes.js';

export class ActOnWorker extends Command<void> {
  constructor(readonly key: string) {
    super();
  }
}

const CLUSTER_WRITES_AT_ONCE = 4;

function bodyOf(operation: Operation): string | undefined {
  if (operation.type === 'startGate') return operation.input;
  return 'body' in operation ? operation.body : undefined;
}

/** Claims a worker, carries out the intents that the observer has cleared, and records how each went. */
@CommandHandler(ActOnWorker)
export class ActOnWorkerHandler implements ICommandHandler<ActOnWorker> {
  constructor(
    private readonly store: EventStore,
    private readonly bodies: Bodies,
    private readonly cluster: ClusterWrites,
    private readonly temporal: TemporalWrites,
    private readonly leadership: Leadership,
    private readonly metrics: Metrics,
    private readonly events: EventBus,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  async execute({ key }: ActOnWorker): Promise<void> {
    const askedAt = performance.now();
    const claim = await this.store.claim(key);
    if (!claim) return;
    const hold = new ClaimHold(this.store, key, claim, askedAt);
    try {
      const outcomes = await this.performAll(key, claim, hold);
      const { events, attempts } = conclude(claim.state, claim.attempts, outcomes, Date.now());
      const append = { key, before: claim.state, turn: claim.turn, events };
      // If this is refused or lost, the observer finds out from the objects themselves what was done.
      if (await this.store.append(append, { attempts, notify: !this.leadership.isLeader }))
        this.events.publish(new Recorded(events));
      else this.logger.warn({ worker: key }, 'the claim ran out, so the outcomes were refused');
    } finally {
      hold.release();
      this.leadership.wake(key);
    }
  }

  /** No cleared intent depends on another: what must come later is not wanted until the earlier shows. */
  private async performAll(
    key: string,
    { state, cleared }: Claim,
    hold: ClaimHold,
  ): Promise<Map<number, Outcome>> {
    const intents = state.intents.filter(({ id }) => cleared.includes(id));
    const bodies = await this.bodies.load(intents.flatMap(({ operation }) => bodyOf(operation) ?? []));
    const lanes = { cluster: pLimit(CLUSTER_WRITES_AT_ONCE), temporal: pLimit(1) };
    const outcomes = new Map<number, Outcome>();
    const attempt = async (intent: OpenIntent): Promise<void> => {
      const body: JsonObject = bodies.get(bodyOf(intent.operation) ?? '') ?? {};
      const outcome = await this.perform({
        key,
        namespace: parseKey(key).namespace,
        intent,
        body,
        check: () => hold.check(intent),
      });
      if (!outcome) return;
      outcomes.set(intent.id, outcome);
      this.note(key, intent, outcome);
    };
    await Promise.all(
      intents.map((intent) => lanes['link' in intent.operation ? 'temporal' : 'cluster'](attempt, intent)),
    );
    return outcomes;
  }

  private async perform(task: Task): Promise<Outcome | undefined> {
    const { operation } = task.intent;
    try {
      return await ('link' in operation
        ? this.temporal.perform(task, operation)
        : this.cluster.perform(task, operation));
    } catch (error) {
      if (error instanceof NoLongerCleared) return undefined;
      return { result: 'failed', failure: failureOf(error, (message) => maskEnvIn(message, task.body)) };
    }
  }

  private note(worker: string, { operation, resource, reason, failure }: OpenIntent, outcome: Outcome): void {
    const action = AUDIT_ACTION_OF[operation.type];
    this.metrics.actions.inc({ action, outcome: outcome.result });
    const fields = { worker, action, resource: `${resource.kind}/${resource.name}`, outcome: outcome.result };
    if (outcome.result !== 'failed') this.logger.info(fields, reason);
    else this.logger[failure ? 'debug' : 'warn'](fields, outcome.failure.message);
  }
}
