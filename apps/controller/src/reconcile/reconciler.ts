import { Inject, Injectable } from '@nestjs/common';
import { parseKey, UnreadableEvent } from '#contracts';
import {
  type BuildFigures,
  type Decision,
  type Evidence,
  type OpenIntent,
  reconcile,
  rolloutStatus,
  same,
  type Snapshot,
  statusWithProblem,
  type WorkerState,
} from '#domain';
import { hasStatus } from '#kube';
import { type Logger, LOGGER, messageOf } from '#platform';
import { Bodies, EventStore, type LoadedStream, type Stream } from '#store';
import { ActionQueue } from '../execute/action-queue.js';
import { catchUpWithWrites } from '../kube-cache/catch-up.js';
import { KubeCache } from '../kube-cache/kube-cache.js';
import { LeaderScope } from '../runtime/leader-scope.js';
import { Metrics } from '../runtime/metrics.js';
import { type ControllerOptions, OPTIONS } from '../runtime/options.js';
import { TemporalCache } from '../temporal-cache/temporal-cache.js';
import { type Handler, type Result, WorkQueue } from '../workqueue/work-queue.js';
import { Reporter } from './reporter.js';
import { Snapshots } from './snapshots.js';

/** What the leader keeps of a worker between passes. Losing it costs a few reads, and has a rollout's checks count afresh. */
interface Memory {
  turn: number;
  /** The intents that were dispatched in that turn. */
  dispatched: OpenIntent[];
  /** How often the same intents have been put on the queue without an executor taking them. */
  offers: number;
  evidence: Evidence;
  readiness?: string;
  phase?: string;
  failing: number;
  sleepers: NonNullable<BuildFigures['sleep']>[];
}

class UndecidableWorker extends Error {}

/** One pass over a worker: snapshot, `reconcile`, append; then the intents, the needs and the statuses go their ways. */
@Injectable()
export class Reconciler implements Handler {
  private readonly memories = new Map<string, Memory>();
  /** By namespace, the workers that have writes on the queue. */
  private readonly backlogs = new Map<string, Set<string>>();

  constructor(
    private readonly scope: LeaderScope,
    private readonly queue: WorkQueue,
    private readonly kube: KubeCache,
    private readonly temporal: TemporalCache,
    private readonly snapshots: Snapshots,
    private readonly store: EventStore,
    private readonly bodies: Bodies,
    private readonly actions: ActionQueue,
    private readonly reporter: Reporter,
    private readonly metrics: Metrics,
    @Inject(OPTIONS) private readonly options: ControllerOptions,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {}

  /** The reason on `Ready`, the rollout's phase, the number of failing intents and the builds that sleep, for each worker. */
  get census(): Pick<Memory, 'readiness' | 'phase' | 'failing' | 'sleepers'>[] {
    return [...this.memories.values()];
  }

  async handle(key: string): Promise<Result> {
    if (!this.serves(key)) return { after: Infinity };
    const done = this.metrics.passes.startTimer();
    try {
      return await this.pass(key);
    } catch (error) {
      if (error instanceof UnreadableEvent || error instanceof UndecidableWorker)
        await this.reportStuck(key, error);
      throw error;
    } finally {
      done();
    }
  }

  failed(worker: string, error: unknown): void {
    // An object that changed under a finalizer's update is simply read again.
    if (hasStatus(error, 409)) return;
    const unreadable = error instanceof UnreadableEvent;
    this.metrics.passFailures.inc({ cause: unreadable ? 'unreadable_event' : 'other' });
    this.logger[unreadable ? 'error' : 'warn'](
      { worker, error },
      'cannot observe the worker; it is tried again',
    );
  }

  private async pass(key: string): Promise<Result> {
    // Every key is due again when the obstacle goes.
    if (this.kube.obstacle(parseKey(key).namespace)) return { after: Infinity };
    const stream = await this.store.load(key);
    // The executor says when it is done. If it has died, its claim runs out.
    if (stream.claimedForMs > 0) return { after: stream.claimedForMs, underWay: true };
    await this.catchUp(key, stream);
    const taken = await this.snapshots.take(key, stream, this.memories.get(key)?.evidence);
    if ('once' in taken) return taken;

    const decision = decide(stream.state, taken.snapshot, taken.now);
    const { events, dispatch } = decision;
    if (events.length > 0 || dispatch.length > 0 || stream.waiting) {
      await this.reporter.protect(decision);
      const append = { key, before: stream.state, turn: stream.turn, events, bodies: decision.bodies };
      if (!(await this.store.append(append, { epoch: this.scope.epoch, dispatch }))) return { after: 100 };
      this.bodies.remember(decision.bodies);
      this.metrics.recorded(events);
    }
    const { latest } = decision.evidence;
    if (latest && !same(latest, taken.snapshot.evidence.latest)) await this.store.showChecks(key, latest);
    this.temporal.follow(key, decision);
    const { dispatched, offers } = this.remember(key, stream, decision);
    const backlog = this.backlogWith(key, dispatch.length > 0);
    if (dispatch.length > 0) await this.actions.add(key, backlog);
    if (!same(decision.figures, stream.figures))
      await this.store.showFigures(key, decision.figures, this.scope.epoch);
    await this.reporter.report(decision);

    // The queue may lose the job. A write to Temporal is mostly a wait, and costs the other workers nothing.
    const lookAgain = dispatch.length > 0 ? Math.min(2000 * 2 ** offers, 8000) : Infinity;
    const underWay = dispatched.some(({ operation }) => !('link' in operation));
    return { after: Math.min(decision.wakeAt - Date.now(), lookAgain), underWay };
  }

  /** An executor may have written since this worker was last looked at. */
  private async catchUp(key: string, { state, turn }: Stream): Promise<void> {
    const memory = this.memories.get(key);
    const tried = memory && memory.turn !== turn ? memory.dispatched : [];
    await catchUpWithWrites(this.kube, key, state, tried);
    if (tried.some(({ operation }) => 'link' in operation)) this.temporal.invalidate(key);
    if (memory && memory.turn !== turn) Object.assign(memory, { turn, dispatched: [] });
  }

  private remember(
    key: string,
    stream: LoadedStream,
    { state, dispatch, evidence, figures, wakeAt }: Decision,
  ): Memory {
    const isRepeat = stream.waiting && same(dispatch, stream.dispatch);
    const memory = {
      turn: stream.turn,
      dispatched: state.intents.filter(({ id }) => dispatch.includes(id)),
      offers: isRepeat ? (this.memories.get(key)?.offers ?? 0) + 1 : 0,
      evidence,
      phase: rolloutStatus(state)?.phase,
      readiness: state.worker ? (state.readiness?.reason ?? 'Unknown') : undefined,
      failing: state.intents.filter(({ failure }) => failure).length,
      sleepers: figures.flatMap(({ sleep }) => sleep ?? []),
    };
    if (
      state.worker ??
      state.templates[0] ??
      state.intents[0] ??
      (wakeAt < Infinity || parseKey(key).name === '')
    ) {
      this.memories.set(key, memory);
    } else {
      this.memories.delete(key);
      this.queue.forget(key);
    }
    return memory;
  }

  /** How many workers of this key's namespace have work on the queue. */
  private backlogWith(key: string, isQueued: boolean): number {
    const { namespace } = parseKey(key);
    const backlog = this.backlogs.get(namespace) ?? new Set<string>();
    if (isQueued) this.backlogs.set(namespace, backlog.add(key));
    else if (backlog.delete(key) && backlog.size === 0) this.backlogs.delete(namespace);
    return backlog.size;
  }

  /** A stream outside the watched namespaces is not known to have lost its worker, and is left alone. */
  private serves(key: string): boolean {
    const { watchNamespaces, namespace: own, mode } = this.options;
    const { namespace, name } = parseKey(key);
    if (name === '') return namespace === own && mode === 'standalone';
    return !watchNamespaces || watchNamespaces.includes(namespace);
  }

  private async reportStuck(key: string, error: Error): Promise<void> {
    const { namespace, name } = parseKey(key);
    const object = this.kube.workers.get(namespace, name);
    if (!object || this.options.mode !== 'standalone') return;
    const message = `Slipway leaves this worker as it is: ${error.message}`;
    const status = statusWithProblem(object, { reason: 'PlanGenerationFailed', message }, Date.now());
    await this.reporter.writeStatus({ object, status });
  }
}

/** `reconcile` does no I/O, so whatever it throws will not pass by itself. */
function decide(state: WorkerState, snapshot: Snapshot, now: number): Decision {
  try {
    return reconcile(state, snapshot, now);
  } catch (error) {
    throw new UndecidableWorker(messageOf(error), { cause: error });
  }
}
