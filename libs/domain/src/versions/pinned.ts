import type { Link } from '#contracts';
import { type Pass, TEMPORAL } from '../decide/pass.js';
import type { Build } from '../state/state.js';

// An override can pin a workflow to a build that Temporal calls Drained or Inactive. Only a count shows it.

/** The running workflows that are pinned to each of these builds, or nothing while Temporal has not said. */
export function countPinned(
  pass: Pass,
  link: Link,
  idle: readonly Build[],
): Map<string, number | undefined> | undefined {
  if (idle.length === 0) return undefined;
  const buildIDs = idle.map(({ buildID }) => buildID);
  // A gate that hangs is pinned to its build too, and must not keep it for ever.
  const except = idle.flatMap(({ gates }) => gates.map(({ workflowID }) => workflowID));
  const question = { about: 'pinned' as const, link, buildIDs, except };
  for (const buildID of buildIDs) pass.idleBuilds.set(buildID, question);
  const counts = pass.seen.peek(question, idle.some(({ pinned }) => pinned) ? 'resync' : 'rare')?.value;
  return counts && new Map(buildIDs.map((buildID, index) => [buildID, counts[index]]));
}

export function recordPinned(pass: Pass, buildID: string, workflows: number | undefined): void {
  const pinned = pass.build(buildID)?.pinned;
  const circumstances = { buildID, actor: TEMPORAL };
  if (workflows && !pinned) pass.emit('PinnedWorkFound', { workflows }, circumstances);
  if (workflows === 0 && pinned) pass.emit('PinnedWorkEnded', {}, circumstances);
}
