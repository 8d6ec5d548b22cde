import { runOk } from './process.js';

export const isRoot = process.getuid?.() === 0;

/** Postgres refuses to run as root. For any other user there is nothing to change. */
export async function unprivilegedUser(): Promise<{ uid: number; gid: number } | undefined> {
  if (!isRoot) return undefined;
  const id = async (flag: string): Promise<number> => Number(await runOk('id', [flag, 'nobody']));
  return { uid: await id('-u'), gid: await id('-g') };
}
