import { readFile } from 'node:fs/promises';
import type { Server } from 'node:https';
import { createSecureContext } from 'node:tls';
import helmet from '@fastify/helmet';
import rateLimit from '@fastify/rate-limit';
import { ForbiddenException, HttpException, HttpStatus } from '@nestjs/common';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { fastify, type FastifyInstance, type FastifyReply, type FastifyServerOptions } from 'fastify';
import { Histogram, type Registry } from 'prom-client';
import { messageOf } from '#platform';
import type { ApiOptions } from '../options.js';
import { isLoopback } from './loopback.js';
import { problem, sendProblem } from './problems.js';

const SELF = ["'self'"];
const NONE = ["'none'"];
const UNLIMITED = new Set(['/healthz', '/readyz', '/metrics']);

async function readTls({
  tlsCertFile,
  tlsKeyFile,
}: ApiOptions): Promise<{ cert: Buffer; key: Buffer } | null> {
  if (!tlsCertFile || !tlsKeyFile) return null;
  try {
    const pair = { cert: await readFile(tlsCertFile), key: await readFile(tlsKeyFile) };
    createSecureContext(pair);
    return pair;
  } catch (error) {
    throw new Error(`cannot use the TLS certificate and key: ${messageOf(error)}`, { cause: error });
  }
}

/** Labelled by the route's pattern and never by the URL, which names namespaces and workers. */
function measure(server: FastifyInstance, registry: Registry): void {
  const durations = new Histogram({
    name: 'slipway_api_request_duration_seconds',
    help: 'How long requests took.',
    labelNames: ['route', 'status'],
    registers: [registry],
  });
  server.addHook('onResponse', async (request, reply) => {
    const labels = { route: request.routeOptions.url ?? 'unknown', status: reply.statusCode };
    durations.observe(labels, reply.elapsedTime / 1000);
  });
}

/** Without this, any web page could read the API through a DNS name of its own that points at loopback. */
function checkHost(server: FastifyInstance): void {
  server.addHook('onRequest', async (request) => {
    if (isLoopback(request.hostname)) return;
    throw new ForbiddenException(
      'Under --auth none, the Host header must be localhost or a loopback address.',
    );
  });
}

export async function createAdapter(options: ApiOptions, registry: Registry): Promise<FastifyAdapter> {
  const https = await readTls(options);
  const settings: FastifyServerOptions<Server> = {
    bodyLimit: options.maxBodyBytes,
    requestTimeout: 30_000,
    // Event streams never end by themselves.
    forceCloseConnections: true,
    routerOptions: { maxParamLength: 2048 },
    frameworkErrors: (error, _request, reply: FastifyReply) =>
      sendProblem(reply, problem(error.statusCode ?? HttpStatus.BAD_REQUEST, error.message)),
  };
  const adapter = new FastifyAdapter(fastify<Server>({ ...settings, https }) as FastifyInstance);
  const server = adapter.getInstance<FastifyInstance>();
  await server.register(helmet, {
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: NONE,
        scriptSrc: SELF,
        styleSrc: SELF,
        imgSrc: SELF,
        connectSrc: SELF,
        baseUri: NONE,
        formAction: NONE,
        frameAncestors: NONE,
      },
    },
    frameguard: { action: 'deny' },
    hsts: https !== null && { includeSubDomains: false },
  });
  server.addHook('onRequest', async (_request, reply) => void reply.header('cache-control', 'no-store'));
  if (options.auth === 'none') checkHost(server);
  await server.register(rateLimit, {
    max: options.rateLimit,
    timeWindow: 1000,
    allowList: (request) => UNLIMITED.has(request.url),
    errorResponseBuilder: (_request, { max }) =>
      new HttpException(`The limit is ${max} requests a second.`, HttpStatus.TOO_MANY_REQUESTS),
  });
  measure(server, registry);
  return adapter;
}
