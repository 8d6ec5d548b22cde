import type { WorkerPath, WorkerView } from '#contracts';
import { parseKey } from '../../../../libs/contracts/src/names.js';
import { ApiClient } from '../../../../libs/contracts/src/rest/client.js';
import { UsageError } from '../flags.js';

export { ApiClient, ApiError, workerPath } from '../../../../libs/contracts/src/rest/client.js';

export interface ClientOptions {
  server: string;
  token?: string;
  namespace?: string;
  output: string;
}

export function connect({ server, token }: ClientOptions): ApiClient {
  return new ApiClient(server, token?.trim());
}

export function readWorkerName(text: string, namespace?: string): { namespace?: string; name: string } {
  if (!/^[^/]+(\/[^/]+)?$/.test(text)) throw new UsageError('a worker is given as name or namespace/name');
  if (!text.includes('/')) return { namespace, name: text };
  return parseKey(text);
}

/** For a list, which a worker's name narrows in every namespace that has one. */
export function readWorkerFilter(text?: string, given?: string): { namespace?: string; worker?: string } {
  if (text === undefined) return { namespace: given };
  const { namespace, name } = readWorkerName(text, given);
  return { namespace, worker: name };
}

/** Without a namespace, a name must be that of only one worker that the caller sees. */
export async function findWorker(api: ApiClient, text: string, given?: string): Promise<WorkerPath> {
  const { namespace, name } = readWorkerName(text, given);
  if (namespace !== undefined) return { namespace, name };
  const known = await api.list<WorkerView>('v1/workers', { name, includeDeleted: 'true' });
  const present = known.filter((worker) => worker.present);
  const candidates = present.length > 0 ? present : known;
  const [found] = candidates;
  if (!found) throw new Error(`no namespace that you may see has a worker named ${name}`);
  if (candidates.length > 1) {
    throw new UsageError(
      `${name} is in ${candidates.map((w) => w.namespace).join(', ')}; choose one with -n`,
    );
  }
  return { namespace: found.namespace, name };
}
