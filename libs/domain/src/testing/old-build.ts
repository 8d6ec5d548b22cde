import { SECOND } from '../data/time.js';
import { Rollout } from './rollout.js';

export const SLEEPY = { drainingDeployment: { sleepAfter: '2m' } };
export const DRAINS = { sunset: { onDelete: 'Drain' } };

/** Build A is Draining with pinned workflows, and B is Current. */
export class OldBuild extends Rollout {
  readonly b: string;

  constructor(spec: object = {}, workflows = 3) {
    super({ strategy: 'AllAtOnce' }, spec);
    this.temporal.startRuns(this.a, workflows);
    this.b = this.deploy('b');
  }

  get deployment(): any {
    return this.world.own('Deployment', this.a)[0];
  }

  get replicas(): number | undefined {
    return this.replicasOf(this.a);
  }

  /** Of A, in the worker's status. */
  get note(): string | undefined {
    return this.world.worker.status.deprecatedVersions.find(({ buildID }: any) => buildID === this.a).message;
  }

  /** Temporal is asked every 10 s. */
  poll(ms: number): void {
    for (let left = ms; left > 0; left -= 10 * SECOND) this.pass(Math.min(left, 10 * SECOND));
  }

  respecify(change: object): void {
    this.world.cluster.patch(this.world.worker, { spec: { ...this.world.worker.spec, ...change } });
    this.settle();
  }

  scaleByHand(replicas: number): void {
    this.world.cluster.scale(this.deployment, replicas, 'kubectl');
    this.settle();
  }

  /** The reasons for which it has woken. */
  get wakes(): string[] {
    return this.events('BuildWoke').map(({ data }) => data.reason);
  }
}
