import type { DeploymentDescription, DomainEvent, VersionSummary } from '#contracts';
import { evolve } from '../model/evolve.js';
import { writtenOf } from '../model/managed-fields.js';
import { type Question, questionKey, type Reading } from '../model/readings.js';
import type { Attempt, Snapshot } from '../model/snapshot.js';
import { INITIAL_STATE, type OpenIntent } from '../model/state.js';
import { conclude, type Outcome } from '../plan/intents/conclude.js';
import { type Decision, reconcile } from '../reconcile.js';
import { DEFAULT_BASES } from '../render/base.js';
import type { Notice } from '../status/notices.js';
import { SETTINGS, snapshotOf } from './snapshot.js';

export const START = Date.parse('2030-01-01T00:00:00Z');
export const DOWN = { reason: 'TemporalStateFetchFailed', message: 'down' } as const;
export const NO_SECRET = { reason: 'AuthSecretInvalid', message: 'gone' } as const;

/**
 * One worker, with a clock and a Temporal that a test sets by hand. Kubernetes does as it is told and its pods
 * are ready at once; Temporal does nothing by itself, so that a test can make it say anything.
 */
export class Given {
  now = START;
  state = INITIAL_STATE;
  attempts: Attempt[] = [];
  worker: any;
  templates: any[] = [];
  objects: any[] = [];
  connection: any = { hostPort: 'temporal:7233' };
  described: DeploymentDescription | null | typeof DOWN | typeof NO_SECRET = null;
  /** Versions as they describe themselves, where the summaries leave them out or differ. */
  unlisted: VersionSummary[] = [];
  pinned: Record<string, number> = {};
  /** Answers for any other address or namespace. */
  elsewhere: DeploymentDescription | null = null;
  outcomeInTemporal: Outcome | undefined;
  /** The API server refuses to apply what this holds for. */
  refuses = (_manifest: any): boolean => false;
  maxVersions = 75;
  basePod: any = DEFAULT_BASES.PodTemplate;
  taskQueues: any[] = [];
  pollers: any[] = [{ queue: { name: 'orders', type: 'workflow' }, versioned: true, unversioned: false }];
  gateRun: any = null;
  last!: Decision;
  /** What the last decision asked Temporal about, and how often it wants that asked again. */
  asked: string[] = [];
  /** Every event so far. */
  log: DomainEvent[] = [];
  takenNames: string[] = [];
  /** How long ago each kind of question was asked when its answer comes; `Infinity` if none does. */
  lag: Partial<Record<Question['about'], number>> = {};
  readonly bodies = new Map<string, any>();
  private serial = 0;

  /** Sets the worker's spec, lets that settle and gives its target. */
  deploy(tag: string, spec: any = {}): string {
    this.apply(tag, spec);
    this.settle();
    return this.state.target!;
  }

  apply(tag: string, spec: any = {}, manager = 'kubectl'): void {
    const template = { spec: { containers: [{ name: 'worker', image: `worker:${tag}` }] } };
    this.worker = {
      apiVersion: 'temporal.io/v1alpha1',
      kind: 'WorkerDeployment',
      metadata: {
        name: 'orders',
        namespace: 'shop',
        uid: 'worker',
        resourceVersion: '1',
        generation: ++this.serial,
        managedFields: [{ manager, operation: 'Update', fieldsV1: { 'f:spec': {} } }],
      },
      spec: {
        workerOptions: { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' },
        rollout: { strategy: 'Manual' },
        template,
        ...spec,
      },
    };
  }

  template(name: string, template: any, versionStatuses?: string[]): void {
    const metadata = { name, namespace: 'shop', uid: name, resourceVersion: '1', generation: ++this.serial };
    const spec = {
      workerDeploymentRef: { name: 'orders' },
      template,
      ...(versionStatuses && { versionStatuses }),
    };
    const object = { apiVersion: 'temporal.io/v1alpha1', kind: 'WorkerResourceTemplate', metadata, spec };
    this.templates = [...this.templates.filter((other) => other.metadata.name !== name), object];
  }

  /** Temporal has these versions, and routes as their statuses say unless `routing` differs. */
  temporal(
    versions: Record<string, string | Partial<VersionSummary>>,
    routing: any = {},
    manager = '',
  ): void {
    const summaries = Object.entries(versions).map(([buildID, version]): any => ({
      buildID,
      createdAt: START,
      ...(typeof version === 'string' ? { status: version, drainageChangedAt: this.now } : version),
    }));
    const routed = (status: string) =>
      summaries.find((version) => version.status === status)?.buildID ?? null;
    this.described = {
      routing: { current: routed('Current'), ramping: routed('Ramping'), percentage: 0, ...routing },
      versions: summaries,
      manager,
      lastModifier: 'operator',
      conflictToken: String(++this.serial),
    };
  }

  of(kind: string, buildID: string): any[] {
    return this.objects.filter(
      (object) => object.kind === kind && object.metadata.labels['temporal.io/build-id'] === buildID,
    );
  }

  statusOf(buildID: string) {
    return this.state.builds.find((build) => build.buildID === buildID)?.status;
  }

  /** Reconciles from an empty cache of readings, and again as long as that fetches one that was missing. */
  decide(): OpenIntent[] {
    const readings = new Map<string, Reading>();
    const [events, notices]: [DomainEvent[], Notice[]] = [[], []];
    for (let known = -1; known < readings.size;) {
      known = readings.size;
      const decision = reconcile(this.state, this.snapshot(readings), this.now);
      this.state = decision.state;
      for (const [digest, body] of decision.bodies) this.bodies.set(digest, body);
      events.push(...decision.events);
      notices.push(...decision.notices);
      this.last = { ...decision, events, notices };
      for (const { question } of decision.needs) {
        const lag = this.lag[question.about] ?? 0;
        if (lag < Infinity)
          readings.set(questionKey(question), { ...this.answer(question), askedAt: this.now - lag });
      }
    }
    this.log.push(...events);
    this.asked = this.last.needs.map(({ question, every = 'now' }) => `${question.about} ${every}`);
    return this.state.intents.filter(({ id }) => this.last.dispatch.includes(id));
  }

  /** Decides once, and carries that out. Gives the writes, in words, and whether any was answered. */
  act(): { writes: string[]; answered: boolean } {
    const intents = this.decide();
    const outcomes = new Map<number, Outcome>();
    const writes = intents.map((intent) => {
      const outcome = 'link' in intent.operation ? this.outcomeInTemporal : this.perform(intent);
      if (outcome) outcomes.set(intent.id, outcome);
      const { type, to, percentage } = intent.operation as any;
      const words = [type, intent.resource.kind, intent.buildID, type === 'scale' ? to : percentage];
      return words.filter((word) => word !== undefined && word !== null).join(' ');
    });
    const { events, attempts } = conclude(this.state, this.attempts, outcomes, this.now);
    this.state = events.reduce(evolve, this.state);
    this.log.push(...events);
    this.attempts = attempts;
    return { writes, answered: outcomes.size > 0 };
  }

  /** Lets time pass, then acts until only Temporal is left to act. It sits out the 2 s after a change of config. */
  settle(after = 0): string[] {
    this.now += after;
    const all: string[] = [];
    for (let round = 0; round < 20; round++) {
      const { writes, answered } = this.act();
      all.push(...writes);
      if (answered) continue;
      if (!JSON.stringify(this.last.statuses.at(-1)?.status ?? {}).includes('still for 2 s'))
        return [...new Set(all)];
      this.now = this.last.wakeAt;
    }
    throw new Error(`It does not settle: ${all.join(', ')}`);
  }

  scale(buildID: string, replicas: number): void {
    const [live] = this.of('Deployment', buildID);
    const managedFields = [{ manager: 'kubectl-scale', fieldsV1: { 'f:spec': { 'f:replicas': {} } } }];
    this.put({ ...live, metadata: { ...live.metadata, managedFields }, spec: { ...live.spec, replicas } });
  }

  private put(object: any): any {
    const { replicas } = object.spec ?? {};
    const status = {
      replicas,
      updatedReplicas: replicas,
      availableReplicas: replicas,
      conditions: [{ type: 'Available', status: 'True' }],
    };
    const stored = {
      ...object,
      status,
      metadata: { uid: `uid-${++this.serial}`, ...object.metadata, resourceVersion: String(++this.serial) },
    };
    this.objects = [...this.objects.filter((other) => other.metadata.uid !== stored.metadata.uid), stored];
    return stored;
  }

  private perform({ operation, resource }: OpenIntent): Outcome {
    const live = this.objects.find(
      ({ kind, metadata }) => kind === resource.kind && metadata.name === resource.name,
    );
    if (operation.type === 'delete') {
      this.objects = this.objects.filter((object) => object !== live);
      this.templates = this.templates.filter(({ metadata }) => metadata.uid !== operation.uid);
      return { result: 'succeeded', written: null };
    }
    const body = operation.type === 'scale' ? live : this.bodies.get((operation as any).body);
    if (this.refuses(body)) return { result: 'failed', failure: { code: 'Invalid', message: 'refused' } };
    const replicas = operation.type === 'scale' ? operation.to : (live ?? body).spec?.replicas;
    const spec = resource.kind === 'Deployment' ? { ...body.spec, replicas } : body.spec;
    const metadata = { ...body.metadata, ...(live && { uid: live.metadata.uid }) };
    return { result: 'succeeded', written: writtenOf(this.put({ ...body, metadata, spec })) };
  }

  private answer(question: Question): any {
    if (!('endpoint' in question)) return { value: { items: [] } };
    const isOwn =
      question.endpoint.connection.hostPort === 'temporal:7233' &&
      question.endpoint.temporalNamespace === 'default';
    if (isOwn && this.described && 'reason' in this.described) return { problem: this.described };
    const described = (isOwn ? this.described : this.elsewhere) as DeploymentDescription | null;
    switch (question.about) {
      case 'deployment':
        return { value: described };
      case 'version': {
        const version = [...this.unlisted, ...(described?.versions ?? [])].find(
          ({ buildID }) => buildID === question.buildID,
        );
        return { value: version ? { ...version, taskQueues: this.taskQueues } : null };
      }
      case 'pinned':
        return { value: (isOwn && this.pinned[question.buildID]) || 0 };
      case 'census':
        return { value: null };
      default:
        return { value: question.about === 'pollers' ? this.pollers : this.gateRun };
    }
  }

  snapshot(readings: Snapshot['readings']): Snapshot {
    const base = (template: unknown): any => ({ metadata: { name: 'base', resourceVersion: '1' }, template });
    return snapshotOf(this.state, {
      settings: { ...SETTINGS, maxVersions: this.maxVersions },
      worker: this.worker,
      templates: this.templates,
      deployments: this.objects.filter(({ kind }) => kind === 'Deployment'),
      copies: this.objects.filter(({ kind }) => kind !== 'Deployment'),
      takenNames: this.takenNames,
      connection: { object: { metadata: {}, spec: this.connection } as any },
      bases: { PodTemplate: base(this.basePod), ServiceTemplate: base(DEFAULT_BASES.ServiceTemplate) },
      bodies: this.bodies,
      readings,
      attempts: this.attempts,
    });
  }
}

export const BUDGET = {
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  spec: { selector: { matchLabels: {} } },
};
export const HPA = {
  apiVersion: 'autoscaling/v2',
  kind: 'HorizontalPodAutoscaler',
  spec: { scaleTargetRef: {} },
};
export const scaledObject = (minReplicaCount: number) => ({
  apiVersion: 'keda.sh/v1alpha1',
  kind: 'ScaledObject',
  spec: { scaleTargetRef: {}, minReplicaCount },
});

/** Build A has been Current and B has been deployed, with Temporal yet to say what became of A. */
export function afterRollout(spec: any = {}) {
  const given = new Given();
  const a = given.deploy('a', spec);
  given.temporal({ [a]: 'Current' });
  given.settle();
  const b = given.deploy('b', spec);
  return { given, a, b };
}
