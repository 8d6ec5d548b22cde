import type { DomainEvent, JsonObject } from '#contracts';
import { bodyDigest } from '../data/digest.js';
import { walk } from '../data/tree.js';
import { SLIPWAY } from './cause.js';
import { liveBuilds } from './deployment.js';
import { evolve } from './evolve.js';
import { isAboutRouting, type Need } from './readings.js';
import type { Snapshot } from './snapshot.js';
import type { Output, Stage, View, Want } from './stage.js';
import type { WorkerState } from './state.js';

/** Runs the stages of one `reconcile` in turn, and gathers what they yield. No stage sees it. */
export class Runner {
  readonly events: DomainEvent[] = [];
  readonly wants: Want[] = [];
  readonly needs: Need[] = [];
  wakeAt = Infinity;
  view: View;
  private readonly bodies: Map<string, JsonObject>;

  constructor(state: WorkerState, snapshot: Snapshot, now: number) {
    this.bodies = new Map(snapshot.bodies);
    const live = liveBuilds(snapshot, state);
    this.view = { ...snapshot, bodies: this.bodies, state, live, now };
  }

  /** A reading is on its way. Counts and the readings of checks do not count: they may be long in coming. */
  get awaitsReading(): boolean {
    return this.needs.some(
      ({ missing, question }) => missing && (isAboutRouting(question) || question.about === 'pollers'),
    );
  }

  stage<Args extends unknown[], Result>(
    stage: (view: View, ...args: Args) => Stage<Result>,
    ...args: Args
  ): Result {
    const outputs = stage(this.view, ...args);
    let next = outputs.next();
    for (; !next.done; next = outputs.next()) this.take(next.value);
    return next.value;
  }

  /** The bodies that the events refer to. */
  newBodies(): Map<string, JsonObject> {
    const mentioned = new Set([...walk(this.events.map(({ data }) => data))].map(([value]) => value));
    return new Map([...this.bodies].filter(([digest]) => mentioned.has(digest)));
  }

  private take(output: Output): void {
    if ('event' in output) {
      const { state, now } = this.view;
      const { buildID = null, occurredAt = now, actor = SLIPWAY } = output.event;
      const event = { ...output.event, buildID, occurredAt, actor, version: state.version + 1 };
      this.events.push(event);
      this.view = { ...this.view, state: evolve(state, event) };
    } else if ('body' in output) this.bodies.set(bodyDigest(output.body), output.body);
    else if ('want' in output) this.wants.push(output.want);
    else if ('need' in output) this.needs.push(output.need);
    else this.wakeAt = Math.min(this.wakeAt, output.wakeAt);
  }
}
