import { expect } from 'vitest';
import type { FaultCase } from '../harness/case.js';
import { type Replica, until } from '../harness/replica.js';
import type { Run } from '../harness/run.js';
import { tellStory } from '../harness/story.js';
import type { WriteKind } from '../harness/writes.js';

async function secondsUntilReplaced({ replicas }: Run, leader: Replica, end: () => unknown): Promise<string> {
  const startedAt = performance.now();
  void end();
  const others = replicas.filter((replica) => replica !== leader);
  await until('another leader', async () =>
    (await Promise.all(others.map((other) => other.leads()))).includes(true),
  );
  return ((performance.now() - startedAt) / 1000).toFixed(1);
}

const allReady = (run: Run) => Promise.all(run.replicas.map((replica) => replica.untilReady()));

const handover: FaultCase = {
  name: 'of three replicas, the leader is killed, and another is ended in the middle of a write',
  replicas: 3,
  async play(run, note) {
    await allReady(run);
    expect((await Promise.all(run.replicas.map((replica) => replica.leads()))).filter(Boolean)).toHaveLength(
      1,
    );
    await tellStory(run, {
      async ramp({ act }) {
        const leader = await run.leader();
        await act();
        await note(
          `a killed leader was replaced in ${await secondsUntilReplaced(run, leader, leader.kill)} s`,
        );
      },
      async promote({ act }) {
        const leader = await run.leader();
        const standby = run.replicas.filter(({ dying }) => !dying);
        await act();
        const seconds = await secondsUntilReplaced({ ...run, replicas: standby }, leader, () =>
          leader.process.signal('SIGTERM'),
        );
        await note(`a leader that got SIGTERM was replaced in ${seconds} s`);
        expect(await leader.process.exit).toEqual({ code: 0, signal: null });
        await leader.start();
        await leader.untilReady();
      },
      async replace({ act, settle }) {
        let ended: Replica | undefined;
        run.traps.set('apply Deployment', async (writer) => {
          (ended = writer).process.signal('SIGTERM');
          await writer.untilUnready();
        });
        await act().then(settle);
        expect(await ended!.process.exit).toEqual({ code: 0, signal: null });
        expect(ended!.process.output()).toContain('has no Deployment');
      },
    });
  },
};

/** Freezes the replica that next makes such a write, and holds the write back until `thaw`. */
function freezeAt({ traps }: Run, kind: WriteKind) {
  let release: () => void;
  let answered: Promise<unknown>;
  const frozen = new Promise<Replica>((caught) =>
    traps.set(kind, (writer) => {
      writer.process.signal('SIGSTOP');
      caught(writer);
      return new Promise((forward) => {
        answered = new Promise((after) => (release = () => forward({ after })));
      });
    }),
  );
  /** Gives the server's answer to the late write. */
  async function thaw(): Promise<unknown> {
    const writer = await frozen;
    release();
    const answer = await answered;
    writer.process.signal('SIGCONT');
    await writer.untilReady();
    return answer;
  }
  return { frozen, thaw };
}

const freezes: FaultCase = {
  name: 'a replica is paused past its lease or claim, and its writes arrive late',
  replicas: 2,
  async play(run, note) {
    await allReady(run);
    let lateCopy: ReturnType<typeof freezeAt>;
    await tellStory(run, {
      async first({ act, settle }) {
        const { frozen, thaw } = freezeAt(run, 'record intent');
        await act();
        const leader = await frozen;
        await note(`a frozen leader was replaced in ${await secondsUntilReplaced(run, leader, () => {})} s`);
        await settle();
        expect(await thaw()).toContain('SELECT 0');
        await until('the old leader to step down', async () => !(await leader.leads()));
      },
      async ramp({ act }) {
        lateCopy = freezeAt(run, 'apply copy');
        await act();
      },
      async replace({ act, settle }) {
        await act().then(settle);
        const budgets = () => run.orders.objects('PodDisruptionBudget', run.builds[1]);
        await until("B's budget to go", async () => (await budgets()).length === 0);
        const refused = (await lateCopy.frozen).expectLog('the outcomes were refused');
        expect(await lateCopy.thaw()).toBe(201);
        await refused();
        await until('the late budget to be removed', async () => (await budgets()).length === 0);
      },
      async sunset({ act }) {
        const { frozen, thaw } = freezeAt(run, 'scale');
        await act();
        await frozen;
        await until(
          'the other to scale',
          async () => (await run.orders.deployment(run.builds[1]!))?.spec.replicas !== 1,
        );
        expect([404, 409]).toContain(await thaw());
      },
    });
  },
};

export const REPLICAS = [freezes, handover];
