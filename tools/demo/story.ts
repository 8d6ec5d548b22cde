import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import type { Client, WorkflowHandle } from '@temporalio/client';
import { type AuditEntry, numberAt, type Page, type WorkerView } from '#contracts';
import { type Api, eventually, type KubeClient, type KubeObject } from '../local-stack/index.js';
import { withOrders } from './traffic.js';

export interface Stage {
  kube: KubeClient;
  temporal: Client;
  temporalAddress: string;
  api: Api;
}

interface Settings {
  buildId: string;
  greeting: string;
}

const example = (name: string): Promise<string> =>
  readFile(new URL(`../../examples/${name}.yaml`, import.meta.url), 'utf8');

const patiently = <T>(what: string, check: () => Promise<T>): Promise<T> => eventually(check, { what });

/** Each step does something, waits until it sees the result, and says what it saw. */
export class Story {
  private v1 = '';
  private v3 = '';
  private parked: WorkflowHandle | undefined;

  readonly steps: [title: string, play: () => Promise<string>][] = [
    ['Deploy v1 with its budgets, autoscalers and config', () => this.deploy()],
    ['Try to evict the pod of v1', () => this.refusedEviction()],
    ['Park a workflow on v1', () => this.park()],
    [
      'Roll out v2, which fails every charge, with nothing but analysis: {} to guard it',
      () => this.badBuild(),
    ],
    ['Roll out its fix, v3, with a new greeting too', () => this.rollOut()],
    ['Watch the copies of v1 follow its status', () => this.handOver()],
    ['Ask old and new builds for their values', () => this.values()],
    ['Evict the pod of v1', () => this.eviction()],
  ];

  constructor(private readonly stage: Stage) {}

  async audit(): Promise<AuditEntry[]> {
    return (await this.stage.api.get<Page<AuditEntry>>('/v1/audit?worker=orders')).items;
  }

  private async deploy(): Promise<string> {
    const { kube, temporalAddress: hostPort } = this.stage;
    await kube.apply({
      apiVersion: 'temporal.io/v1alpha1',
      kind: 'Connection',
      metadata: { name: 'temporal' },
      spec: { hostPort },
    });
    for (const name of ['orders', 'config-maps', 'pdb', 'hpa']) await kube.applyYaml(await example(name));
    this.v1 = await this.buildThatIs('Current', 'v1');
    return `${this.v1} is Current, with ${await this.copiesOf(this.v1, { minAvailable: 1 }, [3, 50])}`;
  }

  private async refusedEviction(): Promise<string> {
    assert.equal(await this.stage.kube.evict(await this.podOf(this.v1)), 429);
    return 'refused with 429: the budget keeps its only pod';
  }

  private async park(): Promise<string> {
    this.parked = await this.stage.temporal.workflow.start('park', {
      taskQueue: 'orders',
      workflowId: 'long-running-order',
    });
    const { buildId } = await this.parked.executeUpdate<Settings, []>('settings');
    assert.equal(buildId, this.v1);
    return `long-running-order is pinned to ${buildId}`;
  }

  private async badBuild(): Promise<string> {
    const { kube, temporal } = this.stage;
    await kube.applyYaml((await example('orders')).replace(':v1', ':v2').replace('EUR', 'EURO'));
    await this.buildThatIs('Ramping', 'v2');
    const aborted = (): Promise<WorkerView> =>
      patiently('v2 to be aborted', async () => {
        const worker = await this.worker();
        assert.deepEqual(
          [worker.readiness?.reason, worker.ramp, worker.currentBuildID],
          ['RolloutAborted', null, this.v1],
        );
        return worker;
      });
    const { rollout } = await withOrders(temporal, aborted);
    const failing = rollout?.checks?.filter(({ result }) => result === 'Failing') ?? [];
    const evidence = failing.map(({ name, message }) => `${name}: ${message}`);
    return [`${rollout?.buildID} is aborted, and ${this.v1} has all new work again`, ...evidence].join(
      '\n   ',
    );
  }

  private async rollOut(): Promise<string> {
    const { kube, temporal } = this.stage;
    // As with Helm, the two edits land one after the other. A build of only the first is superseded and removed.
    await kube.applyYaml((await example('config-maps')).replace('Hello', 'Ahoy'));
    await kube.applyYaml((await example('orders')).replace(':v1', ':v3'));
    await this.buildThatIs('Ramping', 'v3');
    this.v3 = await withOrders(temporal, () => this.buildThatIs('Current', 'v3'));
    const { rollout } = await this.worker();
    const copies = await this.copiesOf(this.v3, { minAvailable: 1 }, [3, 50]);
    return `${this.v3} is Current, with its checks ${rollout?.checksSummary}, ${copies}`;
  }

  private async handOver(): Promise<string> {
    await this.buildThatIs('Draining', this.v1);
    return `${this.v1} is Draining, with ${await this.copiesOf(this.v1, { maxUnavailable: 1 }, [1, 1])}`;
  }

  private async values(): Promise<string> {
    const old = await this.parked?.executeUpdate<Settings, []>('settings');
    assert.deepEqual(old, { buildId: this.v1, greeting: 'Hello' });
    const fresh = await patiently('a workflow on v3', async () => {
      const settings = (await this.stage.temporal.workflow.execute('settings', {
        taskQueue: 'orders',
        workflowId: 'new-order',
      })) as Settings;
      assert.deepEqual(settings, { buildId: this.v3, greeting: 'Ahoy' });
      return settings;
    });
    return `${old.buildId} says "${old.greeting}", ${fresh.buildId} says "${fresh.greeting}"`;
  }

  private async eviction(): Promise<string> {
    await patiently('the eviction', async () =>
      assert.equal(await this.stage.kube.evict(await this.podOf(this.v1)), 201),
    );
    return 'evicted with 201: a node drain would go through';
  }

  private worker(): Promise<WorkerView> {
    return this.stage.api.get<WorkerView>('/v1/namespaces/default/workers/orders');
  }

  private buildThatIs(status: string, prefix: string): Promise<string> {
    return patiently(`${prefix} to be ${status}`, async () => {
      const { versions } = await this.worker();
      const version = versions.find((other) => other.buildID.startsWith(prefix) && other.status === status);
      assert.ok(
        version,
        `the builds are ${JSON.stringify(versions.map((other) => [other.buildID, other.status]))}`,
      );
      return version.buildID;
    });
  }

  private objectsOf(kind: string, buildID: string): Promise<KubeObject[]> {
    return this.stage.kube.list(kind, { query: { labelSelector: `temporal.io/build-id=${buildID}` } });
  }

  private async podOf(buildID: string): Promise<string> {
    const [pod] = await this.objectsOf('Pod', buildID);
    assert.ok(pod?.metadata.name, `${buildID} has no pod`);
    return pod.metadata.name;
  }

  private copiesOf(
    buildID: string,
    budget: Record<string, number>,
    range: [min: number, max: number],
  ): Promise<string> {
    const [[field, pods] = []] = Object.entries(budget);
    return patiently(`the copies of ${buildID}`, async () => {
      const budgets = await this.objectsOf('PodDisruptionBudget', buildID);
      const autoscalers = await this.objectsOf('HorizontalPodAutoscaler', buildID);
      assert.deepEqual(
        budgets.map((pdb) => [numberAt(pdb, 'spec', field ?? ''), numberAt(pdb, 'status', 'currentHealthy')]),
        [[pods, 1]],
      );
      assert.deepEqual(
        autoscalers.map((hpa) => [
          numberAt(hpa, 'spec', 'minReplicas'),
          numberAt(hpa, 'spec', 'maxReplicas'),
        ]),
        [range],
      );
      return `a budget of ${field}: ${pods} and an HPA of ${range.join('-')}`;
    });
  }
}
