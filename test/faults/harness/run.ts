import { budget, comeToRest, configMap, connection, type Scenario, workerIn } from '../../support/index.js';
import { openReplica, until } from './replica.js';
import { Traps } from './traps.js';

export interface RunOptions {
  replicas?: number;
  env?: NodeJS.ProcessEnv;
  /** The worker has `sleepAfter`. */
  sleeps?: boolean;
}

interface Span {
  buildID: string;
  from: number;
  to: number;
}

export type Run = Awaited<ReturnType<typeof openRun>>;

export const pods = (config: string) => ({
  container: { envFrom: [{ configMapRef: { name: `wrt:${config}` } }] },
});

/** They carry every mark of the worker's own objects but the owner. */
async function plantForeign({ kube }: Scenario): Promise<any[]> {
  const owner: any = await kube.create(configMap('foreign-owner', {}));
  const metadata = {
    name: 'foreign',
    labels: { 'temporal.io/deployment-name': 'orders', 'temporal.io/build-id': 'foreign' },
    annotations: { 'slipway.dev/template': 'orders-strict' },
    ownerReferences: [
      {
        apiVersion: 'v1',
        kind: 'ConfigMap',
        name: 'foreign-owner',
        uid: owner.metadata.uid,
        controller: true,
      },
    ],
  };
  const selector = { matchLabels: { app: 'foreign' } };
  const template = {
    metadata: { labels: selector.matchLabels },
    spec: { containers: [{ name: 'a', image: 'a' }] },
  };
  return Promise.all([
    // Of a build without a Deployment, so that it would be cleared away if it were the worker's own.
    kube.create({
      ...budget({ selector }),
      metadata: { ...metadata, labels: { ...metadata.labels, 'temporal.io/build-id': 'gone' } },
    }),
    kube.create({ ...configMap(undefined, { a: 'b' }), metadata }),
    kube.create({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata,
      spec: { replicas: 0, selector, template },
    }),
  ]);
}

/** A scenario with its replicas, not yet started, and what the checker needs to know of it. */
export async function openRun(s: Scenario, { replicas: count = 1, env, sleeps = false }: RunOptions) {
  const traps = new Traps();
  const temporal = await s.temporalProxy();
  const replicas = await Promise.all(Array.from({ length: count }, () => openReplica(s, traps, env)));
  const replica = replicas[0]!;
  // Replicas share the worker's Connection, so this proxy cannot tell them apart.
  const caller = () => replicas.find(({ dying }) => !dying) ?? replica;
  const healTemporal = () => void (temporal.hook = (call) => traps.request(caller(), call));
  healTemporal();
  await s.kube.apply(connection(temporal.address));

  // Temporal refuses to delete a version whose pollers it still remembers.
  const sunset = { scaledownDelay: '0s', deleteDelay: '6s' };
  const orders = workerIn(s, 'orders', {
    ...pods('orders-config'),
    spec: { sunset, ...(sleeps && { drainingDeployment: { sleepAfter: '1s' } }) },
  });
  return {
    s,
    traps,
    temporal,
    healTemporal,
    replicas,
    replica,
    orders,
    sleeps,
    /** The IDs of the workflows that stay pinned to the end. */
    parked: [] as string[],
    comeToRest: () => comeToRest(s, orders, temporal),
    foreign: await plantForeign(s),
    /** The builds in the order of their making. */
    builds: [] as string[],
    /** When a build's last work ended. One without an entry is needed to the end. */
    released: new Map<string, number>(),
    /** From when a build was known to be aborted until it was retried. */
    stopped: [] as Span[],
    /** While a build ramped and its checks had no data. */
    unproven: [] as Span[],
    /** Databases that were replaced, and still hold the intents of their time. */
    lostDatabases: [] as string[],
    leader: () =>
      until('a leader', async () => {
        for (const one of replicas) if (!one.dying && (await one.leads().catch(() => false))) return one;
        return false;
      }),
    /** Waits for so many polls of Temporal: time in which the leader could have done something. */
    async polls(count: number): Promise<void> {
      const made = () => temporal.calls.filter(({ method }) => method === 'ListWorkerDeployments').length;
      const before = made();
      await until(`${count} polls`, () => made() >= before + count);
    },
  };
}
