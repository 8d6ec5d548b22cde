import type { Pass } from '../decide/pass.js';
import { isRouted } from '../state/state.js';

/**
 * Asks Temporal once more, just before something is taken from a build. A new answer makes the observer decide
 * again from the start, so it is enough here that the answers are fresh and the count is 0.
 */
export function confirmIdle(pass: Pass, buildID: string): boolean {
  const question = pass.idleBuilds.get(buildID);
  if (!question || pass.doubted.has(buildID)) return false;
  const { link, buildIDs } = question;
  // The count is rationed and may take a while, so it goes first and the description is the latest.
  if (pass.seen.peek(question, 'now')?.value?.[buildIDs.indexOf(buildID)] !== 0) return false;
  const own = pass.seen.ask({ about: 'version', link, buildID }, 'now');
  const { value: described, problem } = pass.seen.ask({ about: 'deployment', link }, 'now');
  if (problem || own.problem) return false;
  if (own.value === null) return true;
  // After a promotion that failed halfway, the version alone knows that it is being given work.
  return (
    !isRouted(own.value.status ?? null) &&
    described?.versions.some((version) => version.buildID === buildID) === true
  );
}
