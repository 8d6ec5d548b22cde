import type { DeploymentDescription } from '#contracts';
import type { Settings } from '../../model/snapshot.js';
import type { View } from '../../model/stage.js';

/** `free` and `replaceable` need a claim before a routing write. */
type Standing = 'ours' | 'free' | 'replaceable' | 'theirs';

/** `*` matches any text, slashes too, and `?` one character. */
export function matchesGlob(glob: string, text: string): boolean {
  const escaped = glob.replaceAll(/[.+^${}()|[\]\\]/g, '\\$&');
  return new RegExp(`^${escaped.replaceAll(/\*+/g, '.*').replaceAll('?', '.')}$`, 's').test(text);
}

export function standingWith(
  manager: string,
  { identity, takeOver }: Pick<Settings, 'identity' | 'takeOver'>,
): Standing {
  if (manager === identity) return 'ours';
  if (manager === '') return 'free';
  return takeOver.some((glob) => matchesGlob(glob, manager)) ? 'replaceable' : 'theirs';
}

/** Only the manager may delete. Whether a delete must claim that first, or nothing if it is not Slipway's to make. */
export function claimToDelete(
  { settings, state }: View,
  { manager }: DeploymentDescription,
): boolean | undefined {
  const standing = standingWith(manager, settings);
  if (standing === 'replaceable') return state.worker?.strategy === 'Manual' ? undefined : true;
  return standing === 'theirs' ? undefined : false;
}
