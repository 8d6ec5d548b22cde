import type { FaultCase } from '../harness/case.js';
import { tellEpilogue, tellStory } from '../harness/story.js';
import { WRITE_KINDS, type WriteKind } from '../harness/writes.js';

/** Each crash costs a lease, so the kinds are dealt out over runs that go side by side. */
const RUNS = 5;
const IN_EPILOGUE: WriteKind[] = ['adopt', 'delete Temporal deployment'];
const IN_STORY = WRITE_KINDS.filter((kind) => !IN_EPILOGUE.includes(kind));

function crashesAt(kinds: WriteKind[]): FaultCase {
  return {
    name: `SIGKILL before and after: ${kinds.join(', ')}`,
    prepare({ traps }) {
      for (const kind of kinds) {
        traps.set(kind, (writer) => writer.crash().then(() => 'drop' as const));
        traps.set(kind, (writer) => ({ after: () => writer.crash(), dropReply: true }));
      }
    },
    play: (run) => Promise.all([tellStory(run), kinds === IN_EPILOGUE && tellEpilogue(run)]),
  };
}

export const CRASHES: FaultCase[] = [
  ...Array.from({ length: RUNS }, (_, run) => crashesAt(IN_STORY.filter((_, index) => index % RUNS === run))),
  crashesAt(IN_EPILOGUE),
  {
    name: 'each kind of write lands, and its reply is lost',
    prepare({ traps }) {
      for (const kind of WRITE_KINDS) traps.set(kind, () => ({ dropReply: true }));
    },
    play: (run) => tellStory(run).then(() => tellEpilogue(run)),
  },
];
