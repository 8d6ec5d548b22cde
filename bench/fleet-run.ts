import { setTimeout as sleep } from 'node:timers/promises';
import * as local from '../tools/local-stack/index.js';
import {
  BARE_NAMESPACE,
  COPIES,
  inParallel,
  Member,
  prepareNamespaces,
  TAGS,
  WORKERS_PER_NAMESPACE,
} from './fleet.js';
import { Mirror } from './mirror.js';
import { measureReactions } from './reactions-run.js';
import { progress, rateOver, result, seconds, timed } from './report.js';
import { kubernetesWrites, startSubject, temporalReads, usageOf, watchActivity } from './subject.js';

export interface FleetOptions {
  workers: number;
  samples: number;
  restSeconds: number;
  controller: string;
}

/** The most writes that one Slipway replica has in flight while the API server keeps up. */
const WRITES_AT_ONCE = { inAll: 64, perSharingNamespace: 8 };
const LONGEST_SETTLING_MS = { base: 30_000, perWorker: 300 };
const KINDS = Object.values(COPIES).map(({ kind }) => kind);

export class FleetRun {
  private readonly mirror: Mirror;
  private readonly members: Member[];
  private subject: local.ManagedProcess | undefined;

  constructor(
    private readonly stack: local.Stack,
    private readonly options: FleetOptions,
  ) {
    this.mirror = new Mirror(stack.kube, ['WorkerDeployment', ...KINDS]);
    this.members = Array.from(
      { length: options.workers },
      (_, index) => new Member(index, stack.kube, this.mirror),
    );
  }

  async run(): Promise<void> {
    try {
      await this.rollOut();
      await this.createCopies();
      await this.rest();
      await measureReactions(this.stack, this.members, this.options.samples);
      const { peakMb } = await usageOf(this.subject?.pid);
      result('Memory, at its peak', `${peakMb.toFixed(0)} MB`);
      await this.restart();
    } catch (error) {
      progress(this.subject?.tail() ?? '');
      throw error;
    } finally {
      await this.subject?.stop();
      this.mirror.stop();
    }
  }

  private async rollOut(): Promise<void> {
    await prepareNamespaces(this.stack, this.members);
    this.subject = await startSubject(this.stack, this.options.controller);
    // A few at a time, or the development server would be what is measured.
    const took = await timed(async () => {
      let done = 0;
      await inParallel(this.members, 25, async (member) => {
        for (const tag of TAGS) await member.deploy(tag);
        if (++done % 50 === 0) progress(`${done} workers have three builds`);
      });
    });
    result('Three rollouts of every worker, 25 workers at a time', seconds(took));
    await Promise.all(this.members.map((member) => member.drained()));
  }

  private async createCopies(): Promise<void> {
    await this.settle();
    const namespaces = Math.ceil(this.members.length / WORKERS_PER_NAMESPACE);
    const { inAll, perSharingNamespace } = WRITES_AT_ONCE;
    const concurrency = namespaces === 1 ? inAll : Math.min(perSharingNamespace * namespaces, inAll);
    const complete = (member: Member): Promise<number> =>
      member.until(() => KINDS.every((kind) => member.objects(kind).length === TAGS.length));
    const templates = this.members.flatMap((member) => Object.keys(COPIES).map((name) => ({ member, name })));
    const managed = await timed(() =>
      Promise.all([
        inParallel(templates, concurrency, ({ member, name }) => member.template(name)),
        ...this.members.map(complete),
      ]),
    );
    await this.settle();

    const copies = this.members.flatMap((member) => KINDS.flatMap((kind) => member.objects(kind)));
    const bare = await timed(() =>
      inParallel(
        copies,
        concurrency,
        ({ metadata: { name, labels, annotations }, status: _status, ...copy }) =>
          this.stack.kube.apply({
            ...copy,
            metadata: { namespace: BARE_NAMESPACE, name, labels, annotations },
          }),
      ),
    );
    const figure = `${seconds(managed)}, against ${seconds(bare)} bare: ${(managed / bare).toFixed(1)} times`;
    result(`Creating ${templates.length} templates and their ${copies.length} copies`, figure);
  }

  /** Until the controller has stopped writing, if it ever does, and the servers have had as long to finish. */
  private async settle(): Promise<void> {
    const patience = LONGEST_SETTLING_MS.base + LONGEST_SETTLING_MS.perWorker * this.members.length;
    const limit = performance.now() + patience;
    for (let before = -1, now = 0; before !== now;) {
      if (performance.now() > limit) return progress(`still writing after ${seconds(patience)}`);
      await sleep(3000);
      [before, now] = [now, (await kubernetesWrites(this.stack)).length];
    }
  }

  private async rest(): Promise<void> {
    if (this.options.restSeconds === 0) return;
    await this.settle();
    progress(`resting for ${this.options.restSeconds} s`);
    const activity = await watchActivity(this.stack);
    const ms = this.options.restSeconds * 1000;
    const [reads, cpu] = await Promise.all([
      rateOver(ms, () => temporalReads(this.stack)),
      rateOver(ms, async () => (await usageOf(this.subject?.pid)).cpuSeconds * 100),
    ]);
    const rates = `${reads.toFixed(2)} Temporal reads/s, ${cpu.toFixed(1)}% of a core`;
    result(`At rest, over ${seconds(ms)}`, `${await activity()}, ${rates}`);
    result('Memory, at rest', `${(await usageOf(this.subject?.pid)).residentMb.toFixed(0)} MB`);
  }

  private async restart(): Promise<void> {
    await Promise.all(this.members.map((member) => member.drained()));
    await this.settle();
    const activity = await watchActivity(this.stack);
    await this.subject?.stop();
    const took = await timed(
      async () => (this.subject = await startSubject(this.stack, this.options.controller)),
    );
    // Long enough to have looked at every worker again.
    await sleep(10_000 + 20 * this.members.length);
    result('Restart with nothing to do', `ready in ${seconds(took)}, ${await activity()}`);
  }
}
