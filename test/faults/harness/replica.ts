import { BRISK, type Controller, eventually, type Scenario } from '../../support/index.js';
import type { Traps } from './traps.js';

export const until = <T>(what: string, check: () => T | Promise<T>) => eventually(check, { what });

export type Replica = Awaited<ReturnType<typeof openReplica>>;

/** One controller, which reaches every server through proxies of its own that outlast its restarts. */
export async function openReplica(s: Scenario, traps: Traps, env?: NodeJS.ProcessEnv) {
  const kube = await s.kubeProxy();
  const [kubeWire, postgres, redis] = await Promise.all([
    s.tcpProxy(kube.url),
    s.tcpProxy(s.databaseUrl),
    s.tcpProxy(s.redisUrl),
  ]);
  const kubeconfig = await s.kubeconfig({ user: 'slipway', server: kubeWire.url });
  const options = { kubeconfig, databaseUrl: postgres.url, redisUrl: redis.url, env, waitReady: false };
  const get = (url: string) => fetch(url, { signal: AbortSignal.timeout(5000) });
  let fail: (error: Error) => void;
  const failure = new Promise<never>((_resolve, reject) => (fail = reject));
  let excused: Controller | undefined;

  const replica = {
    kube,
    kubeWire,
    postgres,
    redis,
    process: undefined as unknown as Controller,
    dying: false,
    /** Rejects when a process ends with an error, or by a signal that the test did not send. */
    failure,
    async start(this: void): Promise<void> {
      const process = await s.startController(BRISK, options);
      Object.assign(replica, { process, dying: false });
      void process.exit.then(({ code, signal }) => {
        if (code === 0 || replica.dying) return;
        const failedToStart = code === 1 && !process.output().includes('"msg":"started"');
        if (failedToStart && process === excused) replica.start().catch(fail);
        else fail(new Error(`A controller ended with ${signal ?? `exit code ${code}`}:\n${process.tail()}`));
      });
    },
    /** The present process may exit 1 before it has started, and is then started again as Kubernetes would. */
    excuseFailedStart: (): void => void (excused = replica.process),
    async kill(this: void): Promise<void> {
      replica.dying = true;
      await replica.process.kill();
    },
    /** SIGKILL, and a new process in its place. */
    async crash(): Promise<void> {
      if (replica.dying) return;
      await replica.kill();
      await replica.start();
    },
    probe: async (path: 'healthz' | 'readyz'): Promise<number> =>
      (await get(`${replica.process.healthUrl}/${path}`)).status,
    untilReady: (): Promise<unknown> =>
      until('the replica to be ready', async () => (await replica.probe('readyz')) === 200),
    untilUnready: (): Promise<unknown> =>
      until('the replica to report not ready', async () => (await replica.probe('readyz')) === 503),
    leads: async (): Promise<boolean> =>
      /^slipway_leader 1$/m.test(await (await get(replica.process.metricsUrl)).text()),
    /** Call it before the cause, and await what it gives after. */
    expectLog(text: string): () => Promise<unknown> {
      const from = replica.process.output().length;
      return () => until(`"${text}" in the log`, () => replica.process.output().includes(text, from));
    },
    heal(): void {
      kube.hook = (request) => traps.request(replica, request);
      postgres.hook = traps.postgres(replica);
    },
  };
  replica.heal();
  return replica;
}
