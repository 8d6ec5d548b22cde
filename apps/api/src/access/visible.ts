import { kindKey, Kinds, TEMPORAL_API_VERSION, type TypeMeta } from '#contracts';
import type { PlacedState, WorkerQueries } from '#store';
import { requireNamespace } from './access.guard.js';
import type { Caller } from './caller.js';
import { quotedKinds, withholdFrom } from './withhold.js';

/** The namespaces that a list may draw on: the one asked for, or those the caller sees. `undefined` is all. */
export async function visibleNamespaces(
  caller: Caller,
  asked: string | undefined,
  workers: WorkerQueries,
): Promise<string[] | undefined> {
  if (asked !== undefined) {
    await requireNamespace(caller, asked);
    return [asked];
  }
  if (await caller.sees()) return undefined;
  const known = await workers.namespaces();
  const seen = await Promise.all(known.map((namespace) => caller.sees(namespace)));
  return known.filter((_namespace, index) => seen[index]);
}

/** Routing is no Kubernetes kind, and shows on the worker's own status, as do the effects of commands. */
export async function mayReadContent(caller: Caller, namespace: string, type: TypeMeta): Promise<boolean> {
  return (
    type.apiVersion === TEMPORAL_API_VERSION ||
    kindKey(type) === kindKey(Kinds.WorkerCommand) ||
    caller.mayGet(namespace, type)
  );
}

/** Asks about some kinds at once, for code that cannot wait. Any other kind counts as unreadable. */
export async function readableAmong(
  caller: Caller,
  namespace: string,
  types: readonly TypeMeta[],
): Promise<(type: TypeMeta) => boolean> {
  const answers = await Promise.all(types.map((type) => mayReadContent(caller, namespace, type)));
  const readable = new Set(types.filter((_type, index) => answers[index]).map(kindKey));
  return (type) => readable.has(kindKey(type));
}

export async function seenBy(caller: Caller, namespace: string, worker: PlacedState): Promise<PlacedState> {
  return withholdFrom(worker, await readableAmong(caller, namespace, quotedKinds(worker.state)));
}
