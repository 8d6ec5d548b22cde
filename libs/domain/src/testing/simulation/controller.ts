import assert from 'node:assert/strict';
import { without } from '#contracts';
import { same } from '../../data/digest.js';
import { NO_EVIDENCE } from '../../model/evidence.js';
import { isAboutRouting, type Question, questionKey, type Reading } from '../../model/readings.js';
import { overstatesHistory } from '../../observe/gap.js';
import type { MetadataPatch } from '../../plan/finalize/finalizers.js';
import { conclude, type Outcome } from '../../plan/intents/conclude.js';
import { type Decision, reconcile } from '../../reconcile.js';
import { SETTINGS, snapshotOf } from '../snapshot.js';
import { append } from './database.js';
import { failed, perform } from './executor.js';
import { noteDone } from './brakes.js';
import { buildOf, COPY_KINDS, IDENTITY, type World } from './world.js';

export const LEADER_FAULTS = [
  'crash before the append',
  'crash after the append',
  'answers come late',
] as const;
export const EXECUTOR_FAULTS = [
  'crash before',
  'crash after',
  'refused',
  'reply lost',
  'outcomes lost',
] as const;

export type LeaderFault = (typeof LEADER_FAULTS)[number];
/** `at` counts the writes of one turn. */
export type ExecutorFault = { kind: (typeof EXECUTOR_FAULTS)[number]; at: number };

const VISIBILITY = ['pinned', 'workflows', 'census', 'matches', 'batch'];
const DOWN = { problem: { reason: 'TemporalStateFetchFailed', message: 'Temporal is down.' } };

/** The controller's process around the real rules: what it remembers, and the order in which it writes. */
export class ModelController {
  /** Keeps Temporal's last answers until a stage finds one too old. */
  hearsLate = false;
  wakeAt = Infinity;
  /** What the last decision asked about. */
  asked: string[] = [];
  readonly notices: Decision['notices'] = [];
  private evidence = NO_EVIDENCE;
  private dispatch: number[] = [];
  private readonly readings = new Map<string, Reading & { question: Question }>();

  constructor(private readonly world: World) {}

  restart(): void {
    this.dispatch = [];
    this.evidence = NO_EVIDENCE;
    this.readings.clear();
    this.catchUp();
  }

  catchUp(): void {
    this.hearsLate = false;
    this.world.cluster.catchUp();
  }

  /** Reconciles until no reading is missing. */
  observe(fault?: LeaderFault): void {
    if (!this.hearsLate) for (const { question } of this.readings.values()) this.ask(question);
    for (let passes = 0; ; passes++) {
      assert(passes < 20, 'its readings never suffice');
      const decision = this.decide();
      this.record(decision, fault);
      const missing = decision.needs.filter((need) => need.missing);
      for (const { question } of missing) this.ask(question);
      if (fault || missing.length === 0) return;
    }
  }

  private record(decision: Decision, fault?: LeaderFault): void {
    const { world } = this;
    const { events, bodies, patches, statuses } = decision;
    const protection = patches.find(
      ({ object }) => object.kind === 'WorkerDeployment' && !object.metadata.deletionTimestamp,
    );
    if (protection && !this.keep(protection)) return;
    if (fault === 'crash before the append') return this.restart();
    world.database = append(world.database, events, bodies);
    if (fault === 'crash after the append') return this.restart();
    ({ dispatch: this.dispatch, wakeAt: this.wakeAt, evidence: this.evidence } = decision);
    if (!same(decision.figures, world.database.figures))
      world.database = { ...world.database, figures: decision.figures };
    this.notices.push(...decision.notices);
    this.asked = decision.needs.map(({ question }) => question.about);

    for (const change of patches) if (change !== protection) this.keep(change);
    for (const { object, status, recordedEvents } of statuses) {
      const live = world.cluster.get(object.kind, object.metadata.name);
      if (live?.metadata.uid !== object.metadata.uid) continue;
      const isSame = same(without(status, 'recordedEvents'), without(live.status ?? {}, 'recordedEvents'));
      if (isSame && !overstatesHistory(live, recordedEvents)) continue;
      world.cluster.patch(live, {
        status: JSON.parse(JSON.stringify({ ...status, recordedEvents })),
      });
      world.cluster.refresh(object.kind, object.metadata.name);
      if (object.kind === 'WorkerCommand' && status.phase === 'Done') noteDone(world, live);
    }
  }

  act(fault?: ExecutorFault): void {
    const { world } = this;
    const { state, attempts } = world.database;
    const dispatch = this.dispatch.splice(0);
    if (dispatch.length === 0) return;
    const outcomes = new Map<number, Outcome>();
    for (const [index, id] of dispatch.entries()) {
      const intent = state.intents.find((open) => open.id === id);
      assert(intent, `promise 2: intent ${id} was dispatched, and is not open in the log`);
      const struck = fault && fault.at % dispatch.length === index ? fault.kind : undefined;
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
    for (const [key, { question }] of this.readings) if (isAboutRouting(question)) this.readings.delete(key);
  }

  /** False on a conflict. */
  private keep({ object, metadata }: MetadataPatch): boolean {
    const { cluster } = this.world;
    const live = cluster.get(object.kind, object.metadata.name);
    if (live?.metadata.resourceVersion !== object.metadata.resourceVersion) return false;
    cluster.patch(live, { metadata });
    cluster.refresh(object.kind, object.metadata.name);
    return true;
  }

  private ask(question: Question): void {
    this.readings.set(questionKey(question), { ...this.answer(question), askedAt: this.world.now, question });
  }

  private answer(question: Question): any {
    const { temporal, outage, cluster, prometheus } = this.world;
    if (question.about === 'metric') return { value: prometheus(question.query) };
    if (question.about === 'pods')
      return { value: { items: cluster.list('Pod').filter((pod) => buildOf(pod) === question.buildID) } };
    if (outage === 'Temporal' || (outage === 'counts' && VISIBILITY.includes(question.about))) return DOWN;
    const [deployment] = 'buildID' in question ? this.world.own('Deployment', question.buildID) : [];
    return {
      value: this.world.distort(question, temporal.answer(question, deployment?.status?.replicas ?? 0)),
    };
  }

  private decide(): Decision {
    const { cluster, database, now } = this.world;
    const snapshot = snapshotOf(database.state, {
      settings: { ...SETTINGS, identity: IDENTITY, mode: this.world.mode },
      worker: cluster.watched('WorkerDeployment')[0],
      templates: cluster.watched('WorkerResourceTemplate'),
      commands: cluster.watched('WorkerCommand'),
      deployments: cluster.watched('Deployment'),
      copies: COPY_KINDS.flatMap((kind) => cluster.watched(kind))
        .filter(buildOf)
        .concat(cluster.list('ControllerRevision')),
      connection: { object: cluster.get('Connection', 'temporal') },
      bases: { PodTemplate: cluster.get('PodTemplate', 'base') },
      configMap: (name) =>
        cluster.watched('ConfigMap').find(({ metadata }) => metadata.name === name) ?? null,
      bodies: database.bodies,
      readings: this.readings,
      evidence: this.evidence,
      figures: database.figures,
      attempts: database.attempts,
    });
    return reconcile(database.state, snapshot, now);
  }
}
