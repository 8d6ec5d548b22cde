import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Server } from 'node:net';

export const LOOPBACK = '127.0.0.1';

const handedOut = new Set<number>();

// A port is free for a while before its server binds it, so test files that run together each have their own.
const SLICE = 2500;
const FIRST = 10_000 + SLICE * (Number(process.env.VITEST_POOL_ID ?? 0) % 9);

/**
 * Picks from below the kernel's ephemeral range. A port from that range could go to an outgoing
 * connection before its server has bound it, or while a test has the server stopped.
 */
export async function freePort(): Promise<number> {
  for (;;) {
    const port = randomInt(FIRST, FIRST + SLICE);
    if (handedOut.has(port)) continue;
    handedOut.add(port);
    const probe = createServer();
    try {
      await listen(probe, port);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EADDRINUSE') continue;
      throw error;
    }
    await once(probe.close(), 'close');
    return port;
  }
}

export async function freeAddress(): Promise<string> {
  return `${LOOPBACK}:${await freePort()}`;
}

export async function listen(server: Server, port = 0): Promise<number> {
  await once(server.listen(port, LOOPBACK), 'listening');
  return (server.address() as AddressInfo).port;
}
