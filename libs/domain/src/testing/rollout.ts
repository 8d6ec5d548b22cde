import type { CommandAction } from '#contracts';
import { EMPTY } from './simulation/database.js';
import { simulationOf } from './simulation/simulate.js';
import * as user from './simulation/user.js';
import { World } from './simulation/world.js';

export const steps = (...more: object[]) =>
  [10, 50].map((rampPercentage, index) => ({ rampPercentage, pauseDuration: '5m', ...more[index] }));

/** A worker in the simulation's world, where Temporal does as it is told. Each method lets the controller settle. */
export class Rollout {
  readonly world = new World();
  private readonly simulation = simulationOf(this.world);
  readonly controller = this.simulation.controller;
  readonly settle = this.simulation.settle;
  readonly temporal = this.world.temporal;
  /** The first build, which is Current. */
  readonly a: string;

  /** `rollout` and `spec` hold for each deploy. */
  constructor(
    private readonly rollout: object = {},
    private readonly spec: any = {},
  ) {
    this.a = this.deploy('a');
    this.pass(10_000);
  }

  deploy(tag: string, rollout: object = {}): string {
    const template = { spec: { containers: [{ name: 'worker', image: `worker:${tag}` }] } };
    this.world.cluster.put({
      apiVersion: 'temporal.io/v1alpha1',
      kind: 'WorkerDeployment',
      metadata: { name: 'orders' },
      spec: {
        workerOptions: { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' },
        rollout: { strategy: 'Progressive', steps: steps(), ...this.rollout, ...rollout },
        template,
        ...this.spec,
      },
    });
    this.settle();
    return this.status.buildID;
  }

  get status(): any {
    return this.world.worker.status.rollout;
  }

  /** Current, ramping and the percentage. */
  get routing(): unknown[] {
    const { current, ramping, percentage } = this.temporal.routing;
    return [current, ramping, percentage];
  }

  check(name: string): any {
    return this.status.checks.find((check: any) => check.name === name);
  }

  /** The controller runs only when it has asked to be woken, and at the end. */
  pass(ms: number): void {
    const end = this.world.now + ms;
    this.settle();
    while (this.world.now < end) {
      this.world.now = Math.max(this.world.now, Math.min(this.controller.wakeAt, end));
      this.settle();
    }
  }

  /** Each build reports so many activities, and so many of them failed. */
  work(counts: Record<string, [total: number, failed: number]>): void {
    for (const [buildID, [total, failed]] of Object.entries(counts))
      this.temporal.report(buildID, total, failed);
    this.settle();
  }

  /** Creates a command, and gives its name. */
  order(action: CommandAction, more: object = {}): string {
    return user.command(this.world, action, this.status.buildID, more);
  }

  /** Gives the command's status. */
  send(action: CommandAction, more: object = {}): any {
    const name = this.order(action, more);
    this.settle();
    return this.statusOf(name);
  }

  statusOf(command: string): any {
    return this.world.cluster.get('WorkerCommand', command)?.status;
  }

  replicasOf(buildID: string): number | undefined {
    return this.world.own('Deployment', buildID)[0]?.spec.replicas;
  }

  events(type: string): any[] {
    return this.world.database.log.filter((event) => event.type === type);
  }

  pod(buildID: string, container: object, status: object = {}): void {
    const containerStatuses = [{ name: 'worker', image: 'worker:b', restartCount: 0, ...container }];
    const metadata = { name: `${buildID}-pod`, labels: { 'temporal.io/build-id': buildID } };
    this.world.cluster.put({ kind: 'Pod', metadata, status: { containerStatuses, ...status } });
    this.settle();
  }

  /** The pods of this image never get ready. */
  breakImage(tag: string | undefined): void {
    this.world.cluster.isBroken = ({ spec }) => spec.template.spec.containers[0].image === `worker:${tag}`;
  }

  replaceDatabase(database = EMPTY): void {
    Object.assign(this.world, { database, hasLostHistory: true });
    this.controller.restart();
    this.settle();
  }
}
