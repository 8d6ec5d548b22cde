import { chmod, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { KubeClient } from './kube/client.js';
import { kubeClient, writeKubeconfig, type Cluster } from './kube/cluster.js';
import { installCrds } from './kube/crds.js';
import { ExampleImage } from './pods/example-image.js';
import { LightPollers } from './pods/light-pollers.js';
import { PodRunner } from './pods/pod-runner.js';
import { prepareEtcd } from './servers/etcd.js';
import { prepareApiServer, prepareControllerManager } from './servers/kubernetes.js';
import { preparePostgres } from './servers/postgres.js';
import { prepareRedis } from './servers/redis.js';
import type { Server } from './servers/server.js';
import { prepareTemporal, type TemporalOptions } from './servers/temporal.js';
import { binary, logToStderr, type BinaryName } from './system/binaries.js';
import type { Log } from './system/conda.js';
import { removeOnExit } from './system/reaper.js';
import { isRoot } from './system/user.js';

export interface StackOptions {
  /** YAML. Installed before the controller manager starts, which looks for new kinds only every 30 s. */
  crds?: string;
  temporal?: TemporalOptions;
  /** `false` leaves it stopped; it can still be started later. */
  controllerManager?: boolean;
  /** `false` is for a stack that never runs a pod. */
  podRunner?: boolean;
  /** Receives the progress of downloads; standard error by default. */
  log?: Log;
}

/** Plain data, so that it can be handed to another process. */
export interface StackInfo {
  /** Holds all data and logs, and is removed with the stack. */
  directory: string;
  databaseUrl: string;
  redisUrl: string;
  temporalAddress: string;
  temporalMetricsUrl: string;
  cluster: Cluster;
  /** For the user `admin`. */
  kubeconfig: string;
}

export type ServerName = 'postgres' | 'redis' | 'etcd' | 'apiServer' | 'controllerManager' | 'temporal';

export interface Stack extends StackInfo {
  info: StackInfo;
  servers: Record<ServerName, Server>;
  podRunner: PodRunner;
  exampleImage: ExampleImage;
  kube: KubeClient;
  stop: () => Promise<void>;
}

const BINARIES: BinaryName[] = [
  'postgres',
  'redis-server',
  'etcd',
  'kube-apiserver',
  'kube-controller-manager',
  'kubectl',
  'temporal',
];

export async function startStack(options: StackOptions = {}): Promise<Stack> {
  // One at a time: two of them share a package, and installers lock their cache.
  for (const name of BINARIES) await binary(name, options.log ?? logToStderr);

  const stack = await prepareStack(options);
  const { servers } = stack;
  async function startKubernetes(): Promise<void> {
    await servers.etcd.start();
    await servers.apiServer.start();
    await installCrds(stack.kube, options.crds ?? '');
    if (options.controllerManager !== false) await servers.controllerManager.start();
  }

  // Settled, so that nothing is still starting when a failure stops the stack.
  const results = await Promise.allSettled([
    startKubernetes(),
    servers.postgres.start(),
    servers.redis.start(),
    servers.temporal.start(),
    options.podRunner !== false && stack.exampleImage.build(),
  ]);
  const failure = results.find((result) => result.status === 'rejected');
  if (failure) {
    await stack.stop();
    throw failure.reason;
  }
  if (options.podRunner !== false) stack.podRunner.start();
  return stack;
}

async function prepareStack(options: StackOptions): Promise<Stack> {
  // Under root, Postgres runs as `nobody`, who must be able to reach its data.
  const directory = await mkdtemp(join(isRoot ? '/tmp' : tmpdir(), 'slipway-stack-'));
  const forget = removeOnExit(directory);
  if (isRoot) await chmod(directory, 0o711);

  const [postgres, redis, etcd, temporal] = await Promise.all([
    preparePostgres(directory),
    prepareRedis(directory),
    prepareEtcd(directory),
    prepareTemporal(directory, options.temporal),
  ]);
  const { server: apiServer, cluster } = await prepareApiServer(directory, etcd.url);
  const servers = {
    postgres: postgres.server,
    redis: redis.server,
    etcd: etcd.server,
    apiServer,
    controllerManager: await prepareControllerManager(directory, cluster),
    temporal: temporal.server,
  };
  const info: StackInfo = {
    directory,
    databaseUrl: postgres.url,
    redisUrl: redis.url,
    temporalAddress: temporal.address,
    temporalMetricsUrl: temporal.metricsUrl,
    cluster,
    kubeconfig: await writeKubeconfig(cluster),
  };
  const pollers = new LightPollers(temporal.address);
  const exampleImage = new ExampleImage(directory);
  const podRunner = new PodRunner(kubeClient(cluster, { user: 'pod-runner' }), pollers, exampleImage);

  async function stop(): Promise<void> {
    // The data is about to go, so nothing needs a clean shutdown.
    await Promise.all([podRunner.stop(), ...Object.values(servers).map((server) => server.kill())]);
    await pollers.close();
    await rm(directory, { recursive: true, force: true });
    forget();
  }

  let stopping: Promise<void> | undefined;
  const kube = kubeClient(cluster);
  return { ...info, info, servers, podRunner, exampleImage, kube, stop: () => (stopping ??= stop()) };
}
