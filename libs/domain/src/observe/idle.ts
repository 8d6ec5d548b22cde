import type { TemporalEndpoint } from '#contracts';
import { readFresh } from '../model/read.js';
import type { Question } from '../model/readings.js';
import type { Stage, View } from '../model/stage.js';
import { type Build, isRouted } from '../model/state.js';

/**
 * What this pass has learnt of each build. `doubted`: its last known status could not be confirmed, so nothing is
 * taken from it. `awaited`: Temporal's word is on its way, so nothing is made for it either. `idle`: it is not
 * wanted, and Temporal gives it no work.
 */
export type Verdicts = ReadonlyMap<string, Verdict>;
export type Verdict = 'doubted' | 'awaited' | 'idle' | 'confirmed';

export function isDoubted(verdicts: Verdicts, { buildID, stale }: Build): boolean {
  return stale || verdicts.get(buildID) === 'doubted' || verdicts.get(buildID) === 'awaited';
}

/** An override can pin a workflow to a build that Temporal calls Drained or Inactive. Only a count shows it. */
export function pinnedTo(
  { buildID, gates }: Build,
  endpoint: TemporalEndpoint,
): Question & { about: 'pinned' } {
  // A gate that hangs is pinned to its build too, and must not keep it for ever.
  return { about: 'pinned', endpoint, buildID, except: gates.map(({ workflowID }) => workflowID) };
}

/** Whether fresh readings, none from before `since`, show neither pinned nor routed work. */
export function* hasNoWork(view: View, build: Build, endpoint: TemporalEndpoint, since = 0): Stage<boolean> {
  const { buildID } = build;
  // The count is rationed and may take a while, so it goes first and the descriptions are the latest.
  const count = yield* readFresh(view, pinnedTo(build, endpoint), since);
  if (count.value !== 0) return false;
  const { value: own } = yield* readFresh(view, { about: 'version', endpoint, buildID }, count.askedAt);
  const { value: described } = yield* readFresh(view, { about: 'deployment', endpoint }, count.askedAt);
  if (own === undefined || described === undefined) return false;
  if (own === null) return true;
  // After a promotion that failed halfway, the version alone knows that it is being given work.
  return (
    !isRouted(own.status ?? null) && described?.versions.some((listed) => listed.buildID === buildID) === true
  );
}

/** The check that comes just before anything is taken from a build. */
export function* confirmIdle(view: View, verdicts: Verdicts, build: Build, since = 0): Stage<boolean> {
  if (!build.spec || build.stale || verdicts.get(build.buildID) !== 'idle') return false;
  return yield* hasNoWork(view, build, build.spec.endpoint, since);
}
