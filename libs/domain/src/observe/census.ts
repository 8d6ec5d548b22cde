import { same } from '../data/digest.js';
import type { BuildFigures } from '../model/figures.js';
import { read } from '../model/read.js';
import type { Stage, View } from '../model/stage.js';
import { type Build, trueStatus } from '../model/state.js';

/** Who holds a Draining build. The stored figures stand until a census differs from them. */
export function* pinnedWorkOf(view: View, build: Build): Stage<BuildFigures['pinned']> {
  const { buildID, spec, asleep } = build;
  if (!spec || trueStatus(build) !== 'Draining') return undefined;
  const question = { about: 'census', endpoint: spec.endpoint, buildID } as const;
  // No workflow of a sleeping build gets anywhere, though one can be moved or terminated.
  const isStill = asleep && view.state.moves.length === 0;
  const { value: census, askedAt = view.now } = yield* read(view, question, isStill ? 'idle' : 'resync');
  const known = view.figures.find((figures) => figures.buildID === buildID)?.pinned;
  if (!census || same({ ...known, countedAt: undefined }, census)) return known;
  return { ...census, countedAt: Math.round(askedAt) };
}
