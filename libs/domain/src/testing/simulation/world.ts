import { isTerminating, Labels, type Mode } from '#contracts';
import type { Answers, Question } from '../../model/readings.js';
import { DEFAULT_BASES } from '../../render/base.js';
import { ModelCluster, WORKER } from './cluster.js';
import { EMPTY } from './database.js';
import { ModelTemporal } from './temporal.js';

export const IDENTITY = 'slipway/test';
export const COPY_KINDS = ['ConfigMap', 'PodDisruptionBudget', 'HorizontalPodAutoscaler'];

export const buildOf = (object: any): string => object.metadata.labels?.[Labels.buildID];

/** `counts` is an outage of Temporal's visibility store alone. */
export const OUTAGES = ['none', 'Temporal', 'counts'] as const;
export type Outage = (typeof OUTAGES)[number];

/** Everything outside the controller's process. */
export class World {
  now = Date.UTC(2030, 0, 1);
  readonly cluster = new ModelCluster(() => this.now);
  readonly temporal = new ModelTemporal(() => this.now);
  database = EMPTY;
  backup = EMPTY;
  outage: Outage = 'none';
  mode: Mode = 'standalone';
  prometheus = (_query: string): Answers['metric'] => ({ values: [] });
  /** Lets a test change what the model's Temporal would answer. */
  distort = (_question: Question, answer: any): unknown => answer;
  /** Temporal refuses to move these runs. */
  unmovable: string[] = [];
  /** The user's specs have `sleepAfter` and `onDelete: Drain`. */
  isThrifty = false;
  /** Every command so far, in order. */
  readonly orders: { name: string; action: string; buildID: string }[] = [];
  /** Builds that Slipway has said are paused or aborted, and that nobody has let go on since. */
  readonly stopped = new Set<string>();
  /** Builds that have been without a Deployment, so that only the log knew of their brake. */
  readonly unmarked = new Set<string>();
  /** Objects that are another's, as they were made. */
  readonly foreign: any[] = [];
  /** Builds of which a user has deleted a part. Only the log can bring that back. */
  readonly damaged = new Set<string>();
  /** Builds of a worker that a user has deleted. Under another manager, their versions stay in Temporal. */
  readonly dismissed = new Set<string>();
  hasLostHistory = false;
  /** The writes that have landed. */
  readonly writes: { type: string; buildID: string | null }[] = [];

  constructor() {
    const { cluster } = this;
    cluster.put({
      apiVersion: 'v1',
      kind: 'PodTemplate',
      metadata: { name: 'base' },
      template: DEFAULT_BASES.PodTemplate,
    });
    const spec = { hostPort: 'temporal:7233' };
    const owner = cluster.put({
      apiVersion: 'temporal.io/v1alpha1',
      kind: 'Connection',
      metadata: { name: 'temporal' },
      spec,
    });
    const metadata = {
      name: 'foreign',
      labels: { [Labels.worker]: WORKER, [Labels.buildID]: 'foreign' },
      annotations: { 'slipway.dev/template': 'budget' },
      ownerReferences: [{ kind: owner.kind, name: 'temporal', uid: owner.metadata.uid, controller: true }],
    };
    this.foreign.push(
      cluster.put({ apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec: {} }),
    );
  }

  /** A world of its own that goes on from where this one is. Objects are never changed, so they are shared. */
  fork(): World {
    const fork = Object.assign(new World(), {
      now: this.now,
      database: this.database,
      foreign: this.foreign,
      isThrifty: this.isThrifty,
    });
    fork.cluster.copyFrom(this.cluster);
    fork.temporal.copyFrom(this.temporal);
    return fork;
  }

  get worker(): any {
    return this.cluster.get('WorkerDeployment', WORKER);
  }

  get isWorkerDeleted(): boolean {
    return !this.worker || isTerminating(this.worker);
  }

  get drains(): boolean {
    return this.worker?.spec.sunset?.onDelete === 'Drain';
  }

  get sleeps(): boolean {
    return this.worker?.spec.drainingDeployment?.sleepAfter !== undefined;
  }

  get revision(): number {
    return this.cluster.revision + this.temporal.revision + this.database.state.version;
  }

  /** The objects of a kind that Slipway has made. */
  own(kind: string, buildID?: string): any[] {
    return this.cluster
      .list(kind)
      .filter((object) => buildOf(object) && !this.foreign.includes(object))
      .filter((object) => buildID === undefined || buildOf(object) === buildID);
  }

  polling(): string[] {
    return this.own('Deployment').flatMap((deployment) =>
      deployment.status?.availableReplicas > 0 ? buildOf(deployment) : [],
    );
  }

  tick(): void {
    this.now += 100;
    for (const { buildID } of this.database.state.brakes)
      if (this.own('Deployment', buildID).length === 0) this.unmarked.add(buildID);
    this.cluster.tick();
    this.temporal.tick(this.polling());
  }
}
