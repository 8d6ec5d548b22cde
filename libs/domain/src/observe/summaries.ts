import type { DeploymentDescription, TemporalEndpoint, VersionSummary } from '#contracts';
import { SECOND } from '../data/time.js';
import { expectChange, isAwaited, read } from '../model/read.js';
import { reached, type Stage, type View } from '../model/stage.js';
import type { Build } from '../model/state.js';
import { routedStatus } from './version-status.js';

// A deployment's summary of a version is the last report that reached it, and can be wrong for good.
// Where that matters, the version is asked itself.

const SUMMARY_TRUSTED_FOR = 20 * SECOND;

/** A version tells its deployment once that it has drained. If that is lost, the summary says Draining for ever. */
export function* withOwnVerdict(
  view: View,
  endpoint: TemporalEndpoint,
  { buildID, status, since }: Build,
  listed: VersionSummary,
): Stage<VersionSummary | undefined> {
  if (listed.status !== 'Draining' || (status !== 'Drained' && status !== 'Draining')) return listed;
  if (status === 'Draining' && !(yield* reached(since + SUMMARY_TRUSTED_FOR, view.now))) return listed;
  const answer = yield* read(view, { about: 'version', endpoint, buildID }, 'rare');
  if (status === 'Drained' && isAwaited(answer)) return undefined;
  const own = answer.value;
  const isLater = (own?.drainageChangedAt ?? 0) > (listed.lastDeactivatedAt ?? Infinity);
  return own?.status === 'Drained' && isLater ? own : listed;
}

/** A report of drainage can arrive just after a rollback to that version, and no other follows while it is routed to. */
export function* withOwnRouting(
  view: View,
  endpoint: TemporalEndpoint,
  described: DeploymentDescription,
): Stage<DeploymentDescription> {
  const versions = [...described.versions];
  for (const [index, listed] of versions.entries()) {
    const routed = routedStatus(described.routing, listed.buildID);
    if (!routed || (listed.status ?? routed) === routed) continue;
    const question = { about: 'version', endpoint, buildID: listed.buildID } as const;
    const { value: own } = yield* read(view, question, 'seldom');
    if (own?.status === routed) versions[index] = { ...listed, status: routed };
    else yield* expectChange(view, question);
  }
  return { ...described, versions };
}
