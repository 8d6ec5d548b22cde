import { Redis } from 'ioredis';
import { freePort, LOOPBACK } from '../system/ports.js';
import { defineServer, type Server } from './server.js';

export async function prepareRedis(directory: string): Promise<{ server: Server; url: string }> {
  const port = await freePort();
  const url = `redis://${LOOPBACK}:${port}`;
  const settings = {
    bind: LOOPBACK,
    port: String(port),
    dir: directory,
    databases: '1024',
    save: '',
    appendonly: 'yes',
    appendfsync: 'no',
  };
  const server = defineServer('redis-server', directory, {
    args: Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]),
    ready: () => redisCommand(url, 'PING'),
  });
  return { server, url };
}

/** Runs one command on a connection of its own. */
export async function redisCommand(url: string, command: string, ...args: string[]): Promise<unknown> {
  const redis = new Redis(url, { lazyConnect: true, retryStrategy: null });
  // `connect` rejects too, which is where it is reported.
  redis.on('error', () => {});
  try {
    await redis.connect();
    return await redis.call(command, ...args);
  } finally {
    redis.disconnect();
  }
}
