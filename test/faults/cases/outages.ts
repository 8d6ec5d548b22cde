import { status as Grpc } from '@grpc/grpc-js';
import { tsToMs } from '@temporalio/common';
import { expect } from 'vitest';
import { conditionOf } from '../../support/index.js';
import type { FaultCase } from '../harness/case.js';
import { until } from '../harness/replica.js';
import type { Run } from '../harness/run.js';
import { type Step, tellStory } from '../harness/story.js';

export const redisOutage: FaultCase = {
  name: 'Redis is flushed, down and silent',
  play(run) {
    const { s, replica, traps } = run;
    const flushing = async ({ act, settle }: Step) => {
      // Just after a job has been added, and while one runs.
      let flushes = 0;
      replica.redis.hook = async (chunk, { from }) => {
        if (from === 'server' && chunk.includes('/orders') && flushes++ < 2) await s.redis('FLUSHDB');
        return 'pass';
      };
      traps.set('record intent', () => ({ after: () => s.redis('FLUSHDB') }));
      traps.set('record outcome', () => s.redis('FLUSHDB').then(() => {}));
      await act().then(settle);
      replica.redis.hook = undefined;
    };
    const cutOff =
      (mode: 'refuse' | 'silent') =>
      async ({ act }: Step) => {
        await replica.redis.setMode(mode);
        await act();
        await until(
          'an intent to wait',
          async () => (await run.orders.audit({ outcome: 'pending' })).length > 0,
        );
        await run.polls(3);
        expect(await replica.probe('healthz')).toBe(200);
        await s.redis('FLUSHDB');
        await replica.redis.setMode('pass');
      };
    return tellStory(run, {
      ramp: flushing,
      promote: cutOff('refuse'),
      replace: cutOff('silent'),
      sunset: flushing,
    });
  },
};

/** The manual way of docs/reliability.md. */
async function routeByHand({ s, orders }: Run, buildID: string): Promise<void> {
  const target = ['--deployment-name', orders.key, '--yes'];
  for (const command of [
    ['manager-identity', 'unset'],
    ['set-current-version', '--build-id', buildID],
  ])
    await until(command.join(' '), () => s.temporalCli(['worker', 'deployment', ...command, ...target]));
}

export const postgresOutage: FaultCase = {
  name: 'Postgres is down and silent, while an operator moves the routing',
  async play(run) {
    const { replica, orders, builds } = run;
    const cutOff =
      (mode: 'refuse' | 'silent', meanwhile?: () => Promise<void>) =>
      async ({ act }: Step) => {
        const rest = await run.comeToRest();
        const steppedDown = replica.expectLog('no longer observes');
        await replica.postgres.setMode(mode);
        await replica.untilUnready();
        await act();
        await meanwhile?.();
        await steppedDown();
        expect([await replica.probe('healthz'), await replica.probe('readyz')]).toEqual([200, 503]);
        expect(await rest.writes()).toEqual([]);
        await replica.postgres.setMode('pass');
      };
    let promotedAt = 0;
    const promoteByHand = async () => {
      await routeByHand(run, builds[1]!);
      promotedAt = tsToMs((await orders.describe()).routingConfig.currentVersionChangedTime);
    };
    await tellStory(run, { promote: cutOff('refuse', promoteByHand), replace: cutOff('silent') });

    const changes = await orders.events('VersionStatusChanged');
    for (const [buildID, to] of [
      [builds[1], 'Current'],
      [builds[0], 'Draining'],
    ]) {
      const event = changes.find(({ build_id, data }) => build_id === buildID && data.to === to);
      expect(event).toMatchObject({ occurred_at: new Date(promotedAt), actor: { source: 'temporal' } });
    }
  },
};

export const apiServerOutage: FaultCase = {
  name: 'the API server answers 429 and 410, and is silent',
  play(run) {
    const { kube, kubeWire } = run.replica;
    return tellStory(run, {
      async ramp({ act, settle }) {
        const throttled = new Set<string>();
        kube.hook = ({ method, path }) => {
          if (throttled.has(method + path)) return undefined;
          throttled.add(method + path);
          return { action: 'answer', status: 429, headers: { 'retry-after': '1' } };
        };
        kube.cutConnections();
        await act().then(settle);
        run.replica.heal();
      },
      async promote({ act }) {
        const from = kube.requests.length;
        const gone = {
          type: 'ERROR',
          object: { kind: 'Status', code: 410, reason: 'Expired', message: 'too old' },
        };
        // As an answer, and as an error inside the stream.
        kube.hook = ({ isWatch, path }) => {
          if (!isWatch) return undefined;
          return path.includes('temporal.io')
            ? { action: 'answer', status: 200, body: gone }
            : { action: 'answer', status: 410 };
        };
        kube.cutConnections();
        await act();
        const listedAgain = (plural: string) =>
          kube.requests.slice(from).some(({ isWatch, path }) => !isWatch && path.endsWith(`/${plural}`));
        await until('new lists', () => ['workerdeployments', 'deployments'].every(listedAgain));
        run.replica.heal();
      },
      async replace({ act }) {
        await run.comeToRest();
        const noticed = run.replica.expectLog('silent for');
        await kubeWire.setMode('silent');
        await act();
        await noticed();
        await kubeWire.setMode('pass');
      },
    });
  },
};

export const temporalOutage: FaultCase = {
  name: 'Temporal is down, rate-limiting, slow, silent, and denies all knowledge',
  play(run) {
    const { temporal: proxy, orders } = run;
    const failing =
      (hook: typeof proxy.hook) =>
      async ({ act }: Step) => {
        proxy.hook = hook;
        await act();
        await until(
          'the outage to show',
          async () => conditionOf(await orders.get())?.reason === 'TemporalStateFetchFailed',
        );
        run.healTemporal();
      };
    return tellStory(run, {
      first: failing(() => ({ action: 'answer', code: Grpc.UNAVAILABLE })),
      ramp: failing(() => ({ action: 'answer', code: Grpc.RESOURCE_EXHAUSTED })),
      async promote({ act, settle }) {
        proxy.hook = () => ({ action: 'forward', delayMs: 1500 });
        await act().then(settle);
        run.healTemporal();
      },
      replace: failing(() => ({ action: 'hold' })),
      async sunset({ act }) {
        // Both old builds still have pinned work.
        proxy.hook = ({ method }) =>
          method.startsWith('Describe') ? { action: 'answer', code: Grpc.NOT_FOUND } : undefined;
        await run.polls(4);
        run.healTemporal();
        await act();
      },
    });
  },
};
