import type { FaultCase } from '../harness/case.js';
import type { Run } from '../harness/run.js';
import { type Step, tellEpilogue, tellStory } from '../harness/story.js';
import { WRITE_KINDS, type WriteKind } from '../harness/writes.js';

const IN_EPILOGUE: WriteKind[] = ['adopt', 'delete Temporal deployment'];

export function crashAround({ traps }: Run, kind: WriteKind): void {
  traps.set(kind, (writer) => writer.crash().then(() => 'drop' as const));
  traps.set(kind, (writer) => ({ after: () => writer.crash(), dropReply: true }));
}

/** Each crash costs a lease, so a step of the story gets those of one kind of write at most. */
export const CRASHES = WRITE_KINDS.map((kind): FaultCase => ({
  name: `SIGKILL before and after: ${kind}`,
  prepare: (run) => crashAround(run, kind),
  play: (run) => Promise.all([tellStory(run), IN_EPILOGUE.includes(kind) && tellEpilogue(run)]),
}));

export const crashAtEachServer: FaultCase = {
  name: 'SIGKILL before and after a write to Kubernetes, one to Temporal and one to Postgres',
  play(run) {
    const crashing =
      (kind: WriteKind) =>
      ({ act }: Step) => {
        crashAround(run, kind);
        return act();
      };
    return tellStory(run, {
      ramp: crashing('apply Deployment'),
      promote: crashing('set current'),
      replace: crashing('record outcome'),
    });
  },
};

export const lostReplies: FaultCase = {
  name: 'each kind of write lands, and its reply is lost',
  prepare({ traps }) {
    for (const kind of WRITE_KINDS) {
      traps.set(kind, (writer) => {
        // This takes the database away from a controller that is starting.
        if (kind === 'commit migration') writer.excuseFailedStart();
        return { dropReply: true };
      });
    }
  },
  play: (run) => tellStory(run).then(() => tellEpilogue(run)),
};
