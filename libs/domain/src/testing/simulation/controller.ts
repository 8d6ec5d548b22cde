import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { DEFAULT_ALLOWED_KINDS, without } from '#contracts';
import { same } from '../../data/digest.js';
import { conclude, type Outcome } from '../../decide/conclude.js';
import { type Decision, decide } from '../../decide/decide.js';
import { overstatesHistory } from '../../decide/gap.js';
import type { Freshness, Observation, Question, Settings } from '../../decide/observation.js';
import type { Upkeep } from '../../report/upkeep.js';
import { failed, perform } from './actor.js';
import { NAMESPACE, WORKER } from './cluster.js';
import { append } from './database.js';
import { buildOf, COPY_KINDS, IDENTITY, type World } from './world.js';

export const OBSERVER_FAULTS = ['crash before the append', 'crash after the append'] as const;
export const ACTOR_FAULTS = [
  'crash before',
  'crash after',
  'refused',
  'reply lost',
  'outcomes lost',
] as const;

export type ObserverFault = (typeof OBSERVER_FAULTS)[number];
/** `at` counts the writes of one turn. */
export type ActorFault = { kind: (typeof ACTOR_FAULTS)[number]; at: number };

const SETTINGS: Settings = {
  mode: 'standalone',
  namespace: NAMESPACE,
  identity: IDENTITY,
  takeOver: [],
  maxVersions: 75,
  allowedKinds: DEFAULT_ALLOWED_KINDS,
  stripTemporalPrefix: false,
  baseNames: { PodTemplate: 'base', ServiceTemplate: 'base' },
  createsBases: false,
};

const DECIDE_AGAIN = Symbol('a fresh answer differs');
const DOWN = { problem: { reason: 'TemporalStateFetchFailed', message: 'Temporal is down.' } };

/** The controller's process around the real rules: what it remembers, and the order in which it writes. */
export class ModelController {
  /** Keeps Temporal's last answers until a rule asks for one of `now`. */
  hearsLate = false;
  wakeAt = Infinity;
  private cleared: number[] = [];
  private readonly answers = new Map<string, unknown>();

  constructor(private readonly world: World) {}

  restart(): void {
    this.cleared = [];
    this.catchUp();
  }

  catchUp(): void {
    this.hearsLate = false;
    this.answers.clear();
    this.world.cluster.catchUp();
  }

  observe(fault?: ObserverFault): void {
    const { world } = this;
    const decision = this.decide();
    const { events, bodies, upkeep, statuses } = decision;
    const protection = upkeep.find(
      ({ object }) => object.kind === 'WorkerDeployment' && !object.metadata.deletionTimestamp,
    );
    if (protection && !this.keep(protection)) return;
    if (fault === 'crash before the append') return this.restart();
    world.database = append(world.database, events, bodies);
    if (fault) return this.restart();
    ({ cleared: this.cleared, wakeAt: this.wakeAt } = decision);

    for (const change of upkeep) if (change !== protection) this.keep(change);
    for (const { object, status, recordedEvents } of statuses) {
      const live = world.cluster.get(object.kind, object.metadata.name);
      if (live?.metadata.uid !== object.metadata.uid) continue;
      const isSame = same(without(status, 'recordedEvents'), without(live.status ?? {}, 'recordedEvents'));
      if (isSame && !overstatesHistory(live, recordedEvents)) continue;
      world.cluster.patch(live, {
        status: JSON.parse(JSON.stringify({ ...status, recordedEvents })),
      });
      world.cluster.refresh(object.kind, object.metadata.name);
    }
  }

  act(fault?: ActorFault): void {
    const { world } = this;
    const { state, attempts } = world.database;
    const cleared = this.cleared.splice(0);
    if (cleared.length === 0) return;
    const outcomes = new Map<number, Outcome>();
    for (const [index, id] of cleared.entries()) {
      const intent = state.intents.find((open) => open.id === id);
      assert(intent, `promise 2: intent ${id} was cleared, and is not open in the log`);
      const struck = fault && fault.at % cleared.length === index ? fault.kind : undefined;
      if (struck === 'crash before') return this.restart();
      const outcome = struck === 'refused' ? undefined : perform(world, intent);
      if (struck === 'crash after') return this.restart();
      outcomes.set(id, outcome && struck !== 'reply lost' ? outcome : failed('Unavailable'));
      world.cluster.refresh(intent.resource.kind, intent.resource.name);
      if ('link' in intent.operation) this.forgetDescriptions();
    }
    if (fault?.kind === 'outcomes lost') return;
    const concluded = conclude(state, attempts, outcomes, world.now);
    world.database = { ...append(world.database, concluded.events), attempts: concluded.attempts };
  }

  private forgetDescriptions(): void {
    for (const id of this.answers.keys()) if (!id.startsWith('pinned')) this.answers.delete(id);
  }

  /** False on a conflict. */
  private keep({ object, metadata }: Upkeep): boolean {
    const { cluster } = this.world;
    const live = cluster.get(object.kind, object.metadata.name);
    if (live?.metadata.resourceVersion !== object.metadata.resourceVersion) return false;
    cluster.patch(live, { metadata });
    cluster.refresh(object.kind, object.metadata.name);
    return true;
  }

  private ask(question: Question, freshness: Freshness): any {
    const { temporal, outage } = this.world;
    const { link: _link, about, ...subject } = question;
    const id = about + JSON.stringify(subject);
    const known = this.answers.get(id);
    if (known && freshness !== 'now') return known;
    const isDown = outage === 'Temporal' || (outage === 'counts' && about === 'pinned');
    const answer = isDown ? DOWN : { value: temporal.answer(question) };
    this.answers.set(id, answer);
    if (known && !isDeepStrictEqual(known, answer)) throw DECIDE_AGAIN;
    return answer;
  }

  private decide(): Decision {
    const { cluster, database, now } = this.world;
    if (!this.hearsLate) this.answers.clear();
    const seen: Observation = {
      namespace: NAMESPACE,
      name: WORKER,
      settings: SETTINGS,
      worker: cluster.watched('WorkerDeployment')[0],
      templates: cluster.watched('WorkerResourceTemplate'),
      deployments: cluster.watched('Deployment'),
      copies: COPY_KINDS.flatMap((kind) => cluster.watched(kind)).filter(buildOf),
      isAnothersDeployment: () => false,
      kedaAutoscalers: () => [],
      connection: ({ kind, name }) => cluster.get(kind, name),
      base: (kind) => cluster.get(kind, 'base'),
      support: () => ({ state: 'ready' }),
      configMap: (name) =>
        cluster.watched('ConfigMap').find(({ metadata }) => metadata.name === name) ?? null,
      body: (digest) => database.bodies.get(digest) ?? assert.fail(`the database has no body ${digest}`),
      ask: (question, freshness) => this.ask(question, freshness),
      peek: (question, freshness) => this.ask(question, freshness),
    };
    for (;;) {
      try {
        return decide(database.state, database.attempts, seen, now);
      } catch (error) {
        if (error !== DECIDE_AGAIN) throw error;
      }
    }
  }
}
