import type {
  DeploymentDescription,
  GateRun,
  Heartbeat,
  Outcomes,
  Routing,
  VersionStatus,
  VersionSummary,
} from '#contracts';
import { NONE, plus } from '../../data/proportions.js';
import type { TemporalQuestion } from '../../model/readings.js';

/** One Worker Deployment as the server keeps it. Drainage is reported late, and ignores work pinned by override. */
export class ModelTemporal {
  /** Rises with every change. */
  revision = 0;
  routing: Routing = { current: null, ramping: null, percentage: 0 };
  manager = '';
  /** A draining version's report arrives after its promotion. */
  reportsLate = false;
  readonly versions = new Map<string, VersionSummary>();
  readonly pinned = new Set<string>();
  /** Further pinned workflows, which can be moved: the build of each, by run ID. */
  runs: Record<string, string> = {};
  /** Builds for which a task waits, and those that run an activity. */
  readonly backlog = new Set<string>();
  readonly running = new Set<string>();
  /** When each build's queues last had a task. */
  taskAt: Record<string, number> = {};
  /** By process. */
  heartbeats: Record<string, Heartbeat> = {};
  /** By workflow ID. */
  gates: Record<string, GateRun> = {};
  /** Those that fail do so at once, and the rest run for `takes`. */
  workflows: ({ buildID: string; startedAt: number; takes?: number } & Outcomes)[] = [];
  /** Summaries that a late report has left wrong. Each stands until its version next changes. */
  private stale: VersionSummary[] = [];
  private exists = false;
  private token = 0;

  constructor(private readonly now: () => number) {}

  get conflictToken(): string {
    return String(this.token);
  }

  copyFrom(other: ModelTemporal): void {
    const own = { now: this.now, versions: new Map(other.versions), pinned: new Set(other.pinned) };
    Object.assign(this, other, own, { backlog: new Set(other.backlog), running: new Set(other.running) });
  }

  hasWork(buildID: string): boolean {
    return this.isPinned(buildID) || this.isRouted(buildID);
  }

  isPinned(buildID: string): boolean {
    return this.countOf(buildID) > 0;
  }

  isBusy(buildID: string): boolean {
    return this.isRouted(buildID) || this.backlog.has(buildID) || this.running.has(buildID);
  }

  hadTaskLately(buildID: string): boolean {
    return this.now() < (this.taskAt[buildID] ?? 0) + 30_000;
  }

  /** A query leaves no backlog. */
  sendTask(buildID: string, kind: 'task' | 'query' | 'activity' = 'task'): void {
    this.taskAt = { ...this.taskAt, [buildID]: this.now() };
    if (kind !== 'query') (kind === 'task' ? this.backlog : this.running).add(buildID);
    this.revision++;
  }

  startRuns(buildID: string, count: number): void {
    const ids = Array.from({ length: count }, () => `run-${String(++this.revision).padStart(6, '0')}`);
    this.runs = { ...this.runs, ...Object.fromEntries(ids.map((id) => [id, buildID])) };
  }

  runsOf(buildID: string): string[] {
    return Object.keys(this.runs).filter((id) => this.runs[id] === buildID);
  }

  finishWork(buildID: string): void {
    for (const set of [this.pinned, this.backlog, this.running]) set.delete(buildID);
    this.runs = Object.fromEntries(Object.entries(this.runs).filter(([, build]) => build !== buildID));
  }

  statusOf(buildID: string): VersionStatus {
    return this.versions.get(buildID)?.status ?? 'NotRegistered';
  }

  /** Each of the build's `pods` has just sent a heartbeat. */
  answer(question: TemporalQuestion, pods: number): unknown {
    switch (question.about) {
      case 'deployment':
        return this.exists ? this.describe() : null;
      case 'version': {
        const version = this.versions.get(question.buildID);
        return version ? { ...version, taskQueues: [{ name: 'orders', type: 'workflow' }] } : null;
      }
      case 'pinned':
        return this.countOf(question.buildID);
      case 'census': {
        const count = this.countOf(question.buildID);
        return { count, types: count > 0 ? [{ name: 'order', count }] : [], query: question.buildID };
      }
      case 'demand': {
        const { buildID } = question;
        const demand = { backlog: this.backlog.has(buildID), recent: this.hadTaskLately(buildID) };
        return this.versions.has(buildID) ? { ...demand, activityQueues: ['orders'] } : null;
      }
      case 'workers': {
        const { buildID } = question;
        const idle = {
          buildID,
          taskQueue: 'orders',
          sentAt: this.now(),
          workflowTasks: NONE,
          activities: NONE,
        };
        const runningActivities = Number(this.running.has(buildID));
        return Array.from({ length: pods }, (_, pod) => ({
          ...idle,
          instance: String(pod),
          runningActivities,
        }));
      }
      case 'matches':
        return { count: this.runsOf(question.buildID).length };
      case 'batch': {
        const { buildID, after, size } = question;
        const runIDs = this.runsOf(buildID).filter((id) => id > (after ?? ''));
        return { runIDs: runIDs.slice(0, size), next: runIDs.length > size ? runIDs[size - 1] : null };
      }
      case 'pollers':
        return [{ queue: { name: 'orders', type: 'workflow' }, versioned: true, unversioned: false }];
      case 'gate':
        return this.gates[question.workflowID] ?? null;
      case 'heartbeats':
        return Object.values(this.heartbeats).filter(({ buildID }) => question.buildIDs.includes(buildID));
      case 'workflows': {
        const { buildIDs, since, until = Infinity } = question;
        const begun = this.workflows.filter(({ startedAt }) => startedAt >= since && startedAt < until);
        return buildIDs.map((id) => {
          const own = begun.filter(({ buildID }) => buildID === id);
          const ended = own.map(({ startedAt, takes = 0, total, failed }) =>
            startedAt + takes <= this.now() ? total : failed,
          );
          return { ...own.reduce(plus, NONE), ended: ended.reduce((sum, count) => sum + count, 0) };
        });
      }
    }
  }

  /** One process of the build reports so many more activities. */
  report(buildID: string, total: number, failed: number, more: Partial<Heartbeat> = {}): void {
    const { instance = buildID } = more;
    const activities = plus(this.heartbeats[instance]?.activities ?? NONE, { total, failed });
    const heartbeat = { instance, buildID, sentAt: this.now(), workflowTasks: NONE, activities, ...more };
    this.heartbeats = { ...this.heartbeats, [instance]: heartbeat };
    this.revision++;
  }

  setGate(workflowID: string, change: Partial<GateRun>): void {
    this.gates = { ...this.gates, [workflowID]: { ...this.gates[workflowID]!, ...change } };
    this.revision++;
  }

  setManager(identity: string): void {
    this.manager = identity;
    this.changed();
  }

  setCurrent(current: string | null): void {
    const wasRamping = current !== null && this.routing.ramping === current;
    const ramp = wasRamping && { ramping: null, percentage: 0, rampingChangedAt: this.now() };
    const before = this.versions.get(current ?? '');
    this.route({ current, currentChangedAt: this.now(), ...ramp });
    if (this.reportsLate && before?.status === 'Draining') this.stale = [...this.stale, before];
  }

  setRamp(ramping: string | null, percentage: number): void {
    const moved = ramping !== this.routing.ramping && { rampingChangedAt: this.now() };
    this.route({ ramping, percentage, percentageChangedAt: this.now(), ...moved });
  }

  deleteVersion(buildID: string): void {
    this.versions.delete(buildID);
    this.finishWork(buildID);
    this.changed();
  }

  deleteDeployment(): void {
    this.exists = false;
    this.routing = { current: null, ramping: null, percentage: 0 };
    this.setManager('');
  }

  /** The builds that poll are registered and served, and drainage is looked at. */
  tick(polling: string[]): void {
    for (const buildID of polling.filter((other) => !this.versions.has(other))) {
      this.versions.set(buildID, { buildID, status: 'Inactive', createdAt: this.now() });
      this.exists = true;
      this.changed();
    }
    for (const buildID of polling) if (this.backlog.delete(buildID)) this.sendTask(buildID, 'query');
    for (const { buildID, status, drainage } of this.versions.values()) {
      if (status !== 'Draining' || (drainage === 'Draining' && this.isPinned(buildID))) continue;
      const verdict = this.isPinned(buildID) ? 'Draining' : 'Drained';
      this.revise(buildID, { status: verdict, drainage: verdict, drainageChangedAt: this.now() });
    }
  }

  private countOf(buildID: string): number {
    return Number(this.pinned.has(buildID)) + this.runsOf(buildID).length;
  }

  private isRouted(buildID: string): boolean {
    return this.routing.current === buildID || this.routing.ramping === buildID;
  }

  private describe(): DeploymentDescription {
    const { routing, manager, conflictToken } = this;
    const versions = [...this.versions.values()].map(
      (version) => this.stale.find(({ buildID }) => buildID === version.buildID) ?? version,
    );
    return { routing, versions, manager, lastModifier: manager, conflictToken };
  }

  private route(change: Partial<Routing>): void {
    this.routing = { ...this.routing, ...change };
    const at = this.now();
    for (const { buildID, status, firstActivatedAt = at } of this.versions.values()) {
      const active = { firstActivatedAt, drainage: undefined, drainageChangedAt: undefined };
      if (buildID === this.routing.current) {
        if (status !== 'Current') this.revise(buildID, { ...active, status: 'Current', lastCurrentAt: at });
      } else if (buildID === this.routing.ramping) this.revise(buildID, { ...active, status: 'Ramping' });
      else if (status === 'Current' || status === 'Ramping')
        this.revise(buildID, { status: 'Draining', lastDeactivatedAt: at });
    }
    this.changed();
  }

  private revise(buildID: string, change: Partial<VersionSummary>): void {
    this.versions.set(buildID, { ...this.versions.get(buildID)!, ...change });
    this.stale = this.stale.filter((summary) => summary.buildID !== buildID);
    this.revision++;
  }

  private changed(): void {
    this.token++;
    this.revision++;
  }
}
