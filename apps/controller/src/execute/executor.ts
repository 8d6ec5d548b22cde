import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import pLimit from 'p-limit';
import { AUDIT_ACTION_OF, type JsonObject, type Operation, parseKey } from '#contracts';
import { conclude, type OpenIntent, type Outcome } from '#domain';
import { type Logger, LOGGER } from '#platform';
import { Bodies, type Claim, EventStore } from '#store';
import { Metrics } from '../runtime/metrics.js';
import { WakeUps } from '../workqueue/wake-ups.js';
import { ActionQueue } from './action-queue.js';
import { ClaimHold } from './claim-hold.js';
import { Writes } from './writes.js';

const CLUSTER_WRITES_AT_ONCE = 4;

function bodyOf(operation: Operation): string | undefined {
  if (operation.type === 'startGate') return operation.input;
  return 'body' in operation ? operation.body : undefined;
}

/** Claims a worker, carries out the intents that the leader has dispatched, and records how each went. Every replica has one. */
@Injectable()
export class Executor implements OnApplicationBootstrap {
  constructor(
    private readonly actions: ActionQueue,
    private readonly store: EventStore,
    private readonly bodies: Bodies,
    private readonly writes: Writes,
    private readonly wakeUps: WakeUps,
    private readonly metrics: Metrics,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    this.actions.work((worker) =>
      this.execute(worker).catch((error: unknown) =>
        this.logger.warn({ worker, error }, 'cannot act on the worker'),
      ),
    );
  }

  private async execute(key: string): Promise<void> {
    const askedAt = performance.now();
    const claim = await this.store.claim(key);
    if (!claim) return;
    const hold = new ClaimHold(this.store, key, claim, askedAt);
    try {
      const outcomes = await this.performAll(key, claim, hold);
      const { events, attempts } = conclude(claim.state, claim.attempts, outcomes, Date.now());
      const append = { key, before: claim.state, turn: claim.turn, events };
      // If this is refused or lost, the leader finds out from the objects themselves what was done.
      if (await this.store.append(append, { attempts, notify: !this.wakeUps.queue }))
        this.metrics.recorded(events);
      else this.logger.warn({ worker: key }, 'the claim ran out, so the outcomes were refused');
    } finally {
      hold.release();
      this.wakeUps.queue?.add(key);
    }
  }

  /** No dispatched intent depends on another: what must come later is not wanted until the earlier shows. */
  private async performAll(
    key: string,
    { state, dispatch }: Claim,
    hold: ClaimHold,
  ): Promise<Map<number, Outcome>> {
    const intents = state.intents.filter(({ id }) => dispatch.includes(id));
    const bodies = await this.bodies.load(intents.flatMap(({ operation }) => bodyOf(operation) ?? []));
    const lanes = { cluster: pLimit(CLUSTER_WRITES_AT_ONCE), temporal: pLimit(1) };
    const outcomes = new Map<number, Outcome>();
    const attempt = async (intent: OpenIntent): Promise<void> => {
      const body: JsonObject = bodies.get(bodyOf(intent.operation) ?? '') ?? {};
      const outcome = await this.writes.perform({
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

  private note(worker: string, { operation, resource, reason, failure }: OpenIntent, outcome: Outcome): void {
    const action = AUDIT_ACTION_OF[operation.type];
    this.metrics.actions.inc({ action, outcome: outcome.result });
    const fields = { worker, action, resource: `${resource.kind}/${resource.name}`, outcome: outcome.result };
    if (outcome.result !== 'failed') this.logger.info(fields, reason);
    else this.logger[failure ? 'debug' : 'warn'](fields, outcome.failure.message);
  }
}
