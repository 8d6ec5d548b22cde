import 'reflect-metadata';

import { NestFactory } from '@nestjs/core';
import { CommandBus } from '@nestjs/cqrs';
import { Discovery, KubeClient } from '#kube';
import { createLogger, createRegistry, nestLogger, type RunningService } from '#platform';
import { Lease, migrate, openDatabase } from '#store';
import { ActOnWorker } from './act/act-on-worker.js';
import { ControllerModule } from './controller.module.js';
import { serveProbes } from './health/probes.js';
import { Leadership } from './observe/leadership.js';
import type { ControllerOptions } from './options.js';
import { awaitBases, requireCrds, settingsOf } from './preflight.js';
import { ActionQueue } from './queue/action-queue.js';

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
  const queue = await ActionQueue.open(options.redisUrl, await new Lease(database).installId(), logger);
  const kube = KubeClient.connect(options.kubeconfig);
  const discovery = new Discovery(kube);
  await requireCrds(kube, discovery, options);
  const settings = await settingsOf(kube, options);
  obstacle = () => 'waiting for the base templates';
  await awaitBases(kube, settings, options.templateWaitTimeout, logger);

  const connected = { options, settings, logger, registry, database, queue, kube, discovery };
  const app = await NestFactory.createApplicationContext(ControllerModule.of(connected), {
    logger: nestLogger(logger),
    abortOnError: false,
  });
  const commands = app.get(CommandBus);
  const leadership = app.get(Leadership);
  queue.work((worker) =>
    commands
      .execute(new ActOnWorker(worker))
      .catch((error: unknown) => logger.warn({ worker, error }, 'cannot act on the worker')),
  );
  await leadership.start();
  obstacle = () => leadership.obstacle ?? queue.obstacle;
  logger.info({ mode: settings.mode, identity: settings.identity }, 'started');

  return {
    async stop() {
      obstacle = () => 'shutting down';
      await Promise.all([leadership.stop(), queue.close(SHUTDOWN_GRACE_MS)]);
      await app.close();
      closeProbes();
    },
  };
}
