import 'reflect-metadata';
import { NestFactory } from '@nestjs/core';
import { Discovery, KubeClient } from '#kube';
import { createLogger, createRegistry, nestLogger, type RunningService } from '#platform';
import { migrate, openDatabase } from '#store';
import { ActionQueue } from './execute/action-queue.js';
import { Election } from './leader/election.js';
import { LeaderModule } from './leader/leader.module.js';
import type { ControllerOptions } from './runtime/options.js';
import { awaitBases, requireCrds, settingsOf } from './runtime/preflight.js';
import { serveProbes } from './runtime/probes.js';
import { RuntimeModule } from './runtime/runtime.module.js';

const SHUTDOWN_GRACE_MS = 8000;

export async function startController(given: ControllerOptions): Promise<RunningService> {
  const options = {
    ...given,
    watchNamespaces: given.watchNamespaces?.length ? given.watchNamespaces : undefined,
  };
  const logger = createLogger('controller', options.logLevel);
  const registry = createRegistry();
  let obstacle = (): string | undefined => 'starting';
  const closeProbes = await serveProbes(options, registry, () => obstacle());

  await migrate(options.databaseUrl, logger);
  const database = await openDatabase({ url: options.databaseUrl, logger, queryTimeoutMs: 10_000 });
  const kube = KubeClient.connect(options.kubeconfig);
  const discovery = new Discovery(kube);
  await requireCrds(kube, discovery, options);
  const settings = await settingsOf(kube, options);
  obstacle = () => 'waiting for the base templates';
  await awaitBases(kube, settings, options.templateWaitTimeout, logger);

  const connected = { options, settings, logger, registry, database, kube, discovery };
  const app = await NestFactory.createApplicationContext(
    { module: LeaderModule, imports: [RuntimeModule.of(connected)] },
    {
      logger: nestLogger(logger),
      abortOnError: false,
    },
  );
  const [election, queue] = [app.get(Election), app.get(ActionQueue)];
  await election.start();
  obstacle = () => election.obstacle ?? queue.obstacle;
  logger.info({ mode: settings.mode, identity: settings.identity }, 'started');

  return {
    async stop() {
      obstacle = () => 'shutting down';
      await Promise.all([election.stop(), queue.close(SHUTDOWN_GRACE_MS)]);
      await app.close();
      closeProbes();
    },
  };
}
