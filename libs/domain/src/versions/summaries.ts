import type { DeploymentDescription, Link, VersionSummary } from '#contracts';
import { SECOND } from '../data/time.js';
import type { Pass } from '../decide/pass.js';
import type { Build } from '../state/state.js';
import { routedStatus } from './status.js';

// A deployment's summary of a version is the last report that reached it, and can be wrong for good.
// Where that matters, the version is asked itself.

const SUMMARY_TRUSTED_FOR = 20 * SECOND;

/** A version tells its deployment once that it has drained. If that is lost, the summary says Draining for ever. */
export function withOwnVerdict(pass: Pass, link: Link, build: Build, listed: VersionSummary): VersionSummary {
  const { buildID, status, since } = build;
  if (listed.status !== 'Draining') return listed;
  if (status !== 'Drained' && !(status === 'Draining' && pass.reached(since + SUMMARY_TRUSTED_FOR)))
    return listed;
  const own = pass.seen.ask({ about: 'version', link, buildID }, 'rare').value;
  const isLater = (own?.drainageChangedAt ?? 0) > (listed.lastDeactivatedAt ?? Infinity);
  return own?.status === 'Drained' && isLater ? own : listed;
}

/** A report of drainage can arrive just after a rollback to that version, and no other follows while it is routed to. */
export function withOwnRouting(
  pass: Pass,
  link: Link,
  described: DeploymentDescription,
): DeploymentDescription {
  const versions = described.versions.map((listed) => {
    const routed = routedStatus(described.routing, listed.buildID);
    if (!routed || (listed.status ?? routed) === routed) return listed;
    const question = { about: 'version' as const, link, buildID: listed.buildID };
    if (pass.seen.ask(question, 'seldom').value?.status === routed) return { ...listed, status: routed };
    pass.seen.ask(question, 'brisk');
    return listed;
  });
  return { ...described, versions };
}
