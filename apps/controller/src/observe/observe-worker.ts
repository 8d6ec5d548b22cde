import { Inject } from '@nestjs/common';
import { Command, CommandHandler, EventBus, type ICommandHandler } from '@nestjs/cqrs';
import { parseKey, UnreadableEvent } from '#contracts';
import { type Decision, decide, same, type Settings, statusWithProblem } from '#domain';
import { messageOf } from '#platform';
import { Bodies, EventStore, type ObservedStream } from '#store';
import { NotYet } from '../cluster/not-yet.js';
import { Recorded } from '../health/metrics.js';
import { SETTINGS } from '../options.js';
import { ActionQueue } from '../queue/action-queue.js';
import { catchUpWithWrites, objectsOf } from './catch-up.js';
import type { Result } from './due-keys.js';
import { withObservation } from './gather.js';
import type { Term } from './term.js';

export class ObserveWorker extends Command<Result> {
  constructor(
    readonly term: Term,
    readonly key: string,
  ) {
    super();
  }
}

class UndecidableWorker extends Error {}

/** A write to Temporal is mostly a wait, and costs the other workers nothing. */
function writesToCluster({ state, cleared }: Decision): boolean {
  return state.intents.some(({ id, operation }) => cleared.includes(id) && !('link' in operation));
}

/** Observe, decide, record; then hand the intents to the queue and tell Kubernetes. */
@CommandHandler(ObserveWorker)
export class ObserveWorkerHandler implements ICommandHandler<ObserveWorker> {
  constructor(
    private readonly store: EventStore,
    private readonly bodies: Bodies,
    private readonly queue: ActionQueue,
    private readonly events: EventBus,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  async execute({ term, key }: ObserveWorker): Promise<Result> {
    // Every key is due again when the obstacle goes.
    if (term.cluster.obstacle(parseKey(key).namespace)) return { after: Infinity };
    try {
      return await this.observe(term, key);
    } catch (error) {
      if (error instanceof NotYet) return { once: error.ready };
      if (error instanceof UnreadableEvent || error instanceof UndecidableWorker)
        await this.reportStuck(term, key, error);
      throw error;
    }
  }

  private async observe(term: Term, key: string): Promise<Result> {
    const stream = await this.store.load(key);
    // The actor says when it is done. If it has died, its claim runs out.
    if (stream.claimedForMs > 0) return { after: stream.claimedForMs, underWay: true };

    const decision = await this.decide(term, key, stream);
    const { events, cleared } = decision;
    if (events.length > 0 || cleared.length > 0 || stream.waiting) {
      await term.reporter.protect(decision);
      const append = { key, before: stream.state, turn: stream.turn, events, bodies: decision.bodies };
      if (!(await this.store.append(append, { epoch: term.epoch, cleared }))) return { after: 100 };
      this.bodies.remember(decision.bodies);
      this.events.publish(new Recorded(events));
    }
    const lookAgain = term.decided(key, decision, !same(cleared, stream.cleared) || !stream.waiting);
    if (cleared.length > 0) await this.queue.add(key, term.backlogOf(key));
    await term.reporter.report(decision);
    return { after: Math.min(decision.wakeAt - Date.now(), lookAgain), underWay: writesToCluster(decision) };
  }

  private async decide(
    term: Term,
    key: string,
    { state, attempts, turn }: ObservedStream,
  ): Promise<Decision> {
    const { cluster } = term;
    const tried = term.triedSince(key, turn);
    await catchUpWithWrites(cluster, key, state, tried);
    term.caughtUp(key, turn);
    const objects = await objectsOf(cluster, key);
    const senses = { cluster, bodies: this.bodies, settings: this.settings, inquiry: term.inquiryOf(key) };
    try {
      return withObservation(senses, key, state, objects, (seen) =>
        decide(state, attempts, seen, Date.now()),
      );
    } catch (error) {
      throw error instanceof NotYet ? error : new UndecidableWorker(messageOf(error), { cause: error });
    }
  }

  private async reportStuck({ cluster, reporter }: Term, key: string, error: Error): Promise<void> {
    const { namespace, name } = parseKey(key);
    const object = cluster.workers.get(namespace, name);
    if (!object || this.settings.mode !== 'standalone') return;
    const problem = {
      reason: 'PlanGenerationFailed',
      message: `Slipway leaves this worker as it is: ${error.message}`,
    } as const;
    await reporter.writeStatus({ object, status: statusWithProblem(object, problem, Date.now()) });
  }
}
