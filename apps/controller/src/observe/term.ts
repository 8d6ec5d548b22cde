import { setMaxListeners } from 'node:events';
import { installKey, parseKey } from '#contracts';
import { BASE_KINDS, type Decision, type Freshness, type OpenIntent, same, type Settings } from '#domain';
import type { Discovery, KubeClient } from '#kube';
import type { Logger } from '#platform';
import { Cluster } from '../cluster/cluster.js';
import { Watches } from '../cluster/watches.js';
import type { ControllerOptions } from '../options.js';
import { ConnectionKeeper } from '../status/connection-keeper.js';
import { Reporter } from '../status/reporter.js';
import type { TemporalAnswers } from './answers.js';
import { DueKeys, type Result } from './due-keys.js';
import { Inquiry } from './inquiry.js';
import { Poller } from './poller.js';

export interface TermParts {
  options: ControllerOptions;
  settings: Settings;
  kube: KubeClient;
  discovery: Discovery;
  answers: TemporalAnswers;
  logger: Logger;
  observe(this: void, term: Term, key: string): Promise<Result>;
  failed(this: void, key: string, error: unknown): void;
}

/** What the observer keeps of a worker between passes. Losing it costs a few reads and nothing else. */
interface Memory {
  inquiry: Inquiry;
  turn?: number;
  /** The intents that were cleared since that turn. */
  cleared: OpenIntent[];
  /** How often the same intents have been put on the queue without an actor taking them. */
  offers: number;
  readiness?: string;
  failing: number;
}

const CONCURRENCY = 8;

/** One spell as the leader: the watches, the polling and the keys that are due. Nothing in it outlives the lease. */
export class Term {
  readonly cluster: Cluster;
  readonly reporter: Reporter;
  readonly due: DueKeys;
  private readonly connections: ConnectionKeeper | undefined;
  private readonly poller: Poller;
  private readonly memories = new Map<string, Memory>();
  private readonly queued = new Map<string, Set<string>>();
  private readonly ending = new AbortController();
  private started = false;
  private hasHadBases = false;

  constructor(
    readonly epoch: number,
    private readonly parts: TermParts,
  ) {
    const { options, settings, kube, discovery, answers, logger } = parts;
    const { signal } = this.ending;
    setMaxListeners(0, signal);
    this.due = new DueKeys((key) => parts.observe(this, key), parts.failed, CONCURRENCY, signal);
    const triggers = { due: (key: string) => this.wake(key), allDue: () => this.wakeAll() };
    this.cluster = new Cluster(
      new Watches(kube, options.watchNamespaces, triggers, logger, signal),
      discovery,
      settings,
      options.officialNamespace,
      {
        isOwnStatus: (object) => this.reporter.isOwnStatus(object),
        connectionsChanged: () => this.connections?.review(),
      },
    );
    this.reporter = new Reporter(kube, this.cluster, logger);
    const keeps = settings.mode === 'standalone';
    this.connections = keeps
      ? new ConnectionKeeper(this.cluster, this.reporter, options, logger, signal, () => this.started)
      : undefined;
    this.poller = new Poller(
      {
        list: (key, link) => answers.list(key, link),
        described: (key, link) =>
          this.memories
            .get(key)
            ?.inquiry.descriptions()
            .find((known) => same(known.link, link))?.described,
        hint: (key) => {
          this.memories.get(key)?.inquiry.invalidate();
          this.wake(key);
        },
      },
      options.temporalPollInterval,
      logger,
      signal,
    );
  }

  /** `unfinished` are the keys that the log knows, which the cluster may have forgotten. */
  async start(unfinished: readonly string[]): Promise<void> {
    await this.cluster.start();
    this.started = true;
    for (const key of unfinished) if (this.serves(key)) this.memoryOf(key);
    this.wakeAll();
  }

  end(): void {
    this.ending.abort();
    for (const { inquiry } of this.memories.values()) inquiry.close();
  }

  /** Why the observer is not at work. */
  get obstacle(): string | undefined {
    if (!this.started) return 'listing the cluster';
    this.hasHadBases ||=
      !this.parts.settings.createsBases || BASE_KINDS.every((kind) => this.cluster.base(kind));
    return this.cluster.obstacle() ?? (this.hasHadBases ? undefined : 'creating the base templates');
  }

  /** The reason on `Ready` and the number of failing intents, for each worker. */
  get census(): Pick<Memory, 'readiness' | 'failing'>[] {
    return [...this.memories.values()];
  }

  wake(key: string): void {
    if (this.started && this.serves(key)) this.due.add(key);
  }

  inquiryOf(key: string): Inquiry | undefined {
    return this.parts.options.statusSource === 'temporal' ? this.memoryOf(key).inquiry : undefined;
  }

  /** What an actor may have written since this worker was last looked at. */
  triedSince(key: string, turn: number): OpenIntent[] {
    const memory = this.memoryOf(key);
    return memory.turn === turn ? [] : memory.cleared;
  }

  caughtUp(key: string, turn: number): void {
    const memory = this.memoryOf(key);
    if (memory.turn === turn) return;
    if (memory.cleared.some(({ operation }) => 'link' in operation)) memory.inquiry.invalidate();
    Object.assign(memory, { turn, cleared: [] });
  }

  /** Notes a recorded decision. Gives the time after which to look again, in case the queue loses its job. */
  decided(key: string, { state, cleared }: Decision, isNewOffer: boolean): number {
    const memory = this.memoryOf(key);
    memory.cleared = state.intents.filter(({ id }) => cleared.includes(id));
    memory.offers = isNewOffer ? 0 : memory.offers + 1;
    memory.readiness = state.worker ? (state.readiness?.reason ?? 'Unknown') : undefined;
    memory.failing = state.intents.filter(({ failure }) => failure).length;
    this.poller.follow(
      key,
      memory.inquiry.descriptions().map(({ link }) => link),
    );
    const { namespace } = parseKey(key);
    const queued = this.queued.get(namespace) ?? new Set<string>();
    if (cleared.length > 0) this.queued.set(namespace, queued.add(key));
    else if (queued.delete(key) && queued.size === 0) this.queued.delete(namespace);
    if (!state.worker && state.intents.length === 0) this.memories.delete(key);
    return cleared.length > 0 ? Math.min(2000 * 2 ** memory.offers, 8000) : Infinity;
  }

  /** How many workers of this key's namespace have work on the queue. */
  backlogOf(key: string): number {
    return this.queued.get(parseKey(key).namespace)?.size ?? 0;
  }

  /** A stream outside the watched namespaces is not known to have lost its worker, and is left alone. */
  private serves(key: string): boolean {
    const { watchNamespaces, namespace: own, mode } = this.parts.options;
    const { namespace, name } = parseKey(key);
    if (name === '') return namespace === own && mode === 'standalone';
    return !watchNamespaces || watchNamespaces.includes(namespace);
  }

  private wakeAll(): void {
    if (!this.started) return;
    this.connections?.review();
    for (const key of [
      installKey(this.parts.settings.namespace),
      ...this.cluster.keys(),
      ...this.memories.keys(),
    ])
      this.wake(key);
  }

  private memoryOf(key: string): Memory {
    const known = this.memories.get(key);
    if (known) return known;
    const { temporalPollInterval: brisk, temporalResyncInterval: resync } = this.parts.options;
    const periods: Record<Freshness, number> = {
      now: Infinity,
      brisk,
      resync,
      idle: 4 * resync,
      rare: 8 * resync,
      seldom: 120 * resync,
    };
    const inquiry = new Inquiry({
      answer: (question) => this.parts.answers.answer(key, question),
      changed: () => this.wake(key),
      periods,
    });
    const memory = { inquiry, cleared: [], offers: 0, failing: 0 };
    this.memories.set(key, memory);
    return memory;
  }
}
