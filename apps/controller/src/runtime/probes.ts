import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { Registry } from 'prom-client';
import { type Address, messageOf } from '#platform';

type Route = () => Promise<[status: number, body: string, contentType?: string]>;

async function listen(address: Address, routes: Map<string, Route>): Promise<Server> {
  const server = createServer((request, response) => {
    const route: Route =
      routes.get(request.url?.split('?')[0] ?? '') ?? (() => Promise.resolve([404, 'not found\n']));
    route().then(
      ([status, body, contentType = 'text/plain; charset=utf-8']) =>
        response.writeHead(status, { 'content-type': contentType }).end(body),
      (error: unknown) => response.writeHead(500).end(messageOf(error)),
    );
  });
  await once(server.listen(address), 'listening').catch((error: unknown) => {
    throw new Error(`cannot listen on ${address.host ?? ''}:${address.port}: ${messageOf(error)}`);
  });
  return server;
}

export interface ProbeOptions {
  metricsBindAddress: Address | false;
  healthProbeBindAddress: Address | false;
}

/** Alive means only that the process answers: no outage of another server is mended by a restart. */
export async function serveProbes(
  options: ProbeOptions,
  registry: Registry,
  obstacle: () => string | undefined,
): Promise<() => void> {
  const healthz: Route = () => Promise.resolve([200, 'ok\n']);
  const readyz: Route = () => {
    const why = obstacle();
    return Promise.resolve(why ? [503, `${why}\n`] : [200, 'ok\n']);
  };
  const metrics: Route = async () => [200, await registry.metrics(), registry.contentType];
  const { healthProbeBindAddress: health, metricsBindAddress: scrape } = options;
  const servers = [
    ...(health
      ? [
          await listen(
            health,
            new Map([
              ['/healthz', healthz],
              ['/readyz', readyz],
            ]),
          ),
        ]
      : []),
    ...(scrape ? [await listen(scrape, new Map([['/metrics', metrics]]))] : []),
  ];
  return () => servers.forEach((server) => server.close());
}
