import { EventEmitter, once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, listen, LOOPBACK } from '../system/ports.js';

/**
 * `refuse` cuts open connections and accepts no new ones. `silent` keeps them open and moves no byte;
 * what was sent meanwhile arrives when it ends, as after a network partition.
 */
export type TcpMode = 'pass' | 'refuse' | 'silent';

/** `cut` closes the connection in place of forwarding; `drop-reply` forwards, and closes it when the reply comes. */
export type ChunkVerdict = 'pass' | 'drop' | 'cut' | 'drop-reply' | undefined;

export type ChunkHook = (
  chunk: Buffer,
  context: { from: 'client' | 'server'; connection: number },
) => ChunkVerdict | Promise<ChunkVerdict>;

export interface TcpProxy {
  address: string;
  /** The target as it was given, with the proxy's port. */
  url: string;
  /** Added to each chunk, in both directions. */
  delayMs: number;
  hook?: ChunkHook;
  setMode: (mode: TcpMode) => Promise<void>;
  cutConnections: () => void;
  close: () => Promise<void>;
}

/** `target` is `127.0.0.1:port`, or a URL on that host. */
export async function startTcpProxy(target: string): Promise<TcpProxy> {
  const { hostname, host, port: targetPort } = new URL(target.includes('://') ? target : `tcp://${target}`);
  if (hostname !== LOOPBACK) throw new Error(`The proxy's target must be on ${LOOPBACK}, not ${hostname}`);
  const port = await freePort();
  const address = `${LOOPBACK}:${port}`;
  const sockets = new Set<Socket>();
  const changes = new EventEmitter().setMaxListeners(0);
  let mode: TcpMode = 'pass';
  let connections = 0;

  const server = createServer({ noDelay: true, allowHalfOpen: true }, (client) => {
    const upstream = connect({
      host: LOOPBACK,
      port: Number(targetPort),
      noDelay: true,
      allowHalfOpen: true,
    });
    const connection = ++connections;
    let dropReply = false;
    for (const socket of [client, upstream]) {
      sockets.add(socket);
      // The pumps see errors as the end of their stream.
      socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    }

    async function pump(from: 'client' | 'server', source: Socket, sink: Socket): Promise<void> {
      for await (const chunk of source as AsyncIterable<Buffer>) {
        await audible();
        if (proxy.delayMs > 0) await sleep(proxy.delayMs);
        const verdict =
          dropReply && from === 'server' ? 'cut' : await proxy.hook?.(chunk, { from, connection });
        if (verdict === 'cut') return;
        if (verdict === 'drop-reply') dropReply = true;
        if (verdict !== 'drop') sink.write(chunk);
      }
    }
    const hangUp = (sink: Socket) => (): Promise<void> => audible().then(() => sink.destroySoon());
    pump('client', client, upstream).then(hangUp(upstream), hangUp(upstream));
    pump('server', upstream, client).then(hangUp(client), hangUp(client));
  });

  async function audible(): Promise<void> {
    while (mode === 'silent') await once(changes, 'mode');
  }

  function cutConnections(): void {
    for (const socket of sockets) socket.destroy();
  }

  async function setMode(next: TcpMode): Promise<void> {
    mode = next;
    if (mode === 'refuse') cutConnections();
    changes.emit('mode');
    if (mode === 'refuse' && server.listening) await once(server.close(), 'close');
    else if (mode !== 'refuse' && !server.listening) await listen(server, port);
  }

  const url = target.replace(host, address);
  const proxy: TcpProxy = {
    address,
    url,
    delayMs: 0,
    setMode,
    cutConnections,
    close: () => setMode('refuse'),
  };
  await setMode('pass');
  return proxy;
}
