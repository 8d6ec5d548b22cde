import type { Settings } from '../decide/observation.js';

/** `free` and `replaceable` need a claim before a routing write. */
export type Standing = 'ours' | 'free' | 'replaceable' | 'theirs';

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
