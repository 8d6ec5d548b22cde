import { setTimeout as sleep } from 'node:timers/promises';
import { Client, Connection, type WorkflowHandle } from '@temporalio/client';
import { type JsonObject, Labels, numberAt, type Usage } from '#contracts';
import * as local from '../tools/local-stack/index.js';
import { inParallel, Member, prepareNamespaces, WORKERS_PER_NAMESPACE } from './fleet.js';
import type { FleetOptions } from './fleet-run.js';
import { Mirror } from './mirror.js';
import { percentile, progress, rateOver, result, seconds, spread } from './report.js';
import { startSubject, temporalReads, usageOf, VISIBILITY, watchActivity } from './subject.js';

const SDK_IMAGE = 'slipway-example-worker:v1';
const POLICIES: Record<string, JsonObject> = {
  'always on, at its 3 replicas': {},
  '`drainingDeployment.replicas: 1`': { replicas: 1 },
  '`sleepAfter: 30s`': { sleepAfter: '30s' },
};
const WAKE_UPS = { count: 3, everyMs: 300_000 };
const SAMPLE_MS = 250;
const HOUR_MS = 3_600_000;
/** So many sleeping builds are polled at the full rate. */
const FEW_WORKERS = 10;
const REST_MS = 60_000;

/** An old build with one workflow pinned to it. */
interface Held {
  member: Member;
  buildID: string;
  workflow: WorkflowHandle;
}

function countOf({ member, buildID }: Held, part: 'spec' | 'status'): number {
  const own = member
    .objects('Deployment')
    .find(({ metadata }) => metadata.labels?.[Labels.buildID] === buildID);
  return numberAt(own, part, 'replicas') ?? 0;
}

/** What sleep saves, how soon a build wakes, and what sleeping builds ask of Temporal. */
export class SleepRun {
  private readonly mirror: Mirror;
  private readonly connection: Connection;

  constructor(
    private readonly stack: local.Stack,
    private readonly options: FleetOptions,
  ) {
    this.mirror = new Mirror(stack.kube, ['WorkerDeployment', 'Deployment']);
    this.connection = Connection.lazy({ address: stack.temporalAddress });
  }

  async run(): Promise<void> {
    const { stack, mirror, options } = this;
    // The first namespace is theirs alone.
    const compared = Object.values(POLICIES).map(
      (drainingDeployment, index) =>
        new Member(index, stack.kube, mirror, { replicas: 3, drainingDeployment }),
    );
    const fleet = Array.from(
      { length: options.workers },
      (_, index) =>
        new Member(WORKERS_PER_NAMESPACE + index, stack.kube, mirror, {
          drainingDeployment: { sleepAfter: '1s' },
        }),
    );
    await prepareNamespaces(stack, [...compared, ...fleet]);
    const subject = await startSubject(stack, options.controller);
    try {
      await this.compare(compared);
      const few = await this.putToSleep(fleet.slice(0, FEW_WORKERS));
      await this.measureWaking(few);
      const all = [...few, ...(await this.putToSleep(fleet.slice(FEW_WORKERS)))];
      // A deleted worker stays for 5 minutes, and its namespace's calls would count as those of the sleepers.
      for (const member of compared)
        await member.until(() => member.objects('WorkerDeployment').length === 0);
      await this.rest(all, subject);
      await this.measureWaking(all);
    } catch (error) {
      progress(subject.tail());
      throw error;
    } finally {
      await subject.stop();
      await this.connection.close();
      mirror.stop();
    }
  }

  private async hold(member: Member, tag: string, workflowType: string): Promise<Held> {
    await member.deploy(tag);
    const buildID = member.builds.get(tag) ?? '';
    const { workflow: client } = new Client({ connection: this.connection, namespace: member.namespace });
    const workflow = await local.eventually(() =>
      client.start(workflowType, {
        taskQueue: member.key,
        workflowId: `${member.name}-${buildID}`,
        workflowIdConflictPolicy: 'USE_EXISTING',
        versioningOverride: { pinnedTo: { deploymentName: member.key, buildId: buildID } },
      }),
    );
    await local.eventually(async () => !(await workflow.describe()).raw.pendingWorkflowTask);
    return { member, buildID, workflow };
  }

  /** Each build's pods are counted from outside as well, to judge what `/v1/usage` says. */
  private async compare(members: readonly Member[]): Promise<void> {
    const builds: Held[] = [];
    for (const member of members) builds.push(await this.hold(member, SDK_IMAGE, 'subscription'));
    await Promise.all(members.map((member) => member.deploy('v2')));
    const since = new Date();
    const counted = builds.map(() => 0);
    let [at, sent] = [since.getTime(), 0];
    progress(`comparing for ${seconds(WAKE_UPS.count * WAKE_UPS.everyMs)}`);
    while (at < since.getTime() + WAKE_UPS.count * WAKE_UPS.everyMs) {
      if (at >= since.getTime() + (sent + 0.5) * WAKE_UPS.everyMs && ++sent)
        await Promise.all(builds.map(({ workflow }) => workflow.signal('renewIn', 0)));
      await sleep(SAMPLE_MS);
      const hours = (Date.now() - at) / HOUR_MS;
      at = Date.now();
      for (const [index, build] of builds.entries())
        counted[index] = (counted[index] ?? 0) + countOf(build, 'status') * hours;
    }

    const api = await local.startApi({ ...this.stack, args: [] });
    const period = `since=${since.toISOString()}&until=${new Date(at).toISOString()}`;
    const { items } = await api.get<Usage>(`/v1/usage?${period}`).finally(() => api.stop());
    for (const [index, { member, buildID, workflow }] of builds.entries()) {
      const own = items.filter((item) => item.worker === member.name && item.buildID === buildID);
      const told = own.reduce((sum, { replicaHours }) => sum + replicaHours, 0);
      const done = `${await workflow.query<number>('charges')} of ${sent} tasks done`;
      const figure = `${counted[index]?.toFixed(4)} counted, ${told.toFixed(4)} by /v1/usage; ${done}`;
      result(`Replica-hours in ${seconds(at - since.getTime())}: ${Object.keys(POLICIES)[index]}`, figure);
      await this.stack.kube.delete('WorkerDeployment', member.name, { namespace: member.namespace });
    }
  }

  /** Gives each worker two old builds. */
  private async putToSleep(members: readonly Member[]): Promise<Held[]> {
    const builds: Held[] = [];
    await inParallel(members, 10, async (member) => {
      builds.push(await this.hold(member, 'v1', 'park'), await this.hold(member, 'v2', 'park'));
      await member.deploy('v3');
    });
    await this.untilAsleep(builds);
    return builds;
  }

  private async untilAsleep(builds: readonly Held[]): Promise<void> {
    for (const build of builds)
      await build.member.until(() => countOf(build, 'spec') + countOf(build, 'status') === 0);
    progress(`${builds.length} builds sleep`);
  }

  private async rest(builds: readonly Held[], { pid }: local.ManagedProcess): Promise<void> {
    await this.untilAsleep(builds);
    await sleep(REST_MS / 2);
    const activity = await watchActivity(this.stack);
    const [reads, visibility, cpu] = await Promise.all([
      rateOver(REST_MS, () => temporalReads(this.stack)),
      rateOver(REST_MS, () => temporalReads(this.stack, VISIBILITY)),
      rateOver(REST_MS, async () => (await usageOf(pid)).cpuSeconds * 100),
    ]);
    const rates = `${reads.toFixed(1)} Temporal reads/s, ${visibility.toFixed(1)} of them visibility calls, ${cpu.toFixed(1)}% of a core`;
    result(
      `${builds.length} sleeping builds at rest, over ${seconds(REST_MS)}`,
      `${await activity()}, ${rates}`,
    );
  }

  /** The signals come at random moments, and so at any point between two polls. */
  private async measureWaking(builds: readonly Held[]): Promise<void> {
    const waits: Promise<number>[] = [];
    for (const build of builds.slice(-this.options.samples)) {
      await sleep(Math.random() * 3000);
      const sentAt = Date.now();
      await build.workflow.signal('wake');
      waits.push(build.member.until(() => countOf(build, 'spec') > 0).then((at) => at - sentAt));
    }
    const samples = await Promise.all(waits);
    const figure = `${spread(samples)}, at most ${percentile(samples, 1).toFixed(0)} ms`;
    result(`A signal, until replicas are above 0, with ${builds.length} sleeping builds`, figure);
  }
}
