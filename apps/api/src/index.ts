import 'reflect-metadata';
import { networkInterfaces } from 'node:os';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { createLogger, createRegistry, messageOf, nestLogger, type RunningService } from '#platform';
import { migrate, openDatabaseForQueries } from '#store';
import { ApiModule } from './app/api.module.js';
import { Cluster } from './cluster.js';
import { createAdapter } from './http/server.js';
import type { ApiOptions } from './options.js';

const QUERY_TIMEOUT_MS = 10_000;

export async function startApi(options: ApiOptions): Promise<RunningService> {
  const { databaseUrl, listen, auth } = options;
  const logger = createLogger('api', options.logLevel);
  const registry = createRegistry();
  const cluster = new Cluster(options.kubeconfig);
  if (auth === 'kubernetes') cluster.connect();
  const adapter = await createAdapter(options, registry);

  await migrate(databaseUrl, logger);
  const database = await openDatabaseForQueries({
    url: databaseUrl,
    logger,
    queryTimeoutMs: QUERY_TIMEOUT_MS,
  });
  const app = await NestFactory.create<NestFastifyApplication>(
    ApiModule.of({ options, logger, registry, cluster, database }),
    adapter,
    { logger: nestLogger(logger), abortOnError: false, bodyParser: false },
  );
  await app.init();
  try {
    await app.listen(listen.port, listen.host ?? everyInterface());
  } catch (error) {
    throw new Error(`cannot listen on ${listen.host ?? ''}:${listen.port}: ${messageOf(error)}`, {
      cause: error,
    });
  }
  logger.info({ url: await app.getUrl(), auth }, 'listening');

  return {
    async stop(): Promise<void> {
      await app.close();
      cluster.close();
      await database.destroy();
    },
  };
}

/** Fastify needs a host, and `::` fails where IPv6 is turned off. */
function everyInterface(): string {
  const addresses = Object.values(networkInterfaces()).flat();
  return addresses.some((address) => address?.family === 'IPv6') ? '::' : '0.0.0.0';
}
