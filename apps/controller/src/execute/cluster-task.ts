import { controllerOf, type KubeObject } from '#contracts';
import { type Outcome, writtenOf } from '#domain';
import { hasStatus, type KubeClient, type Location } from '#kube';
import type { Task } from './task.js';

/** One intent and the object that it is about. */
export interface ClusterTask extends Task {
  kube: KubeClient;
  location: Location;
}

export const CHANGED: Outcome = { result: 'superseded', reason: 'The object changed before the write.' };
export const MAX_RACES = 5;

export function succeeded(object: KubeObject | undefined): Outcome {
  return { result: 'succeeded', written: object ? writtenOf(object) : null };
}

/**
 * Writes on condition that the object is as it was seen. Statuses move all the time, so after a conflict it is
 * read and tried again, unless it has lost its owner or `moot` has an outcome for it.
 */
export async function guarded(
  { kube, location, check }: ClusterTask,
  seen: { uid: string; resourceVersion: string },
  write: (resourceVersion: string) => Promise<Outcome>,
  moot: (live: KubeObject | undefined) => Outcome | undefined,
): Promise<Outcome> {
  for (let races = 0, { resourceVersion } = seen; ; races++) {
    check();
    try {
      return await write(resourceVersion);
    } catch (error) {
      if (!hasStatus(error, 404, 409) || races === MAX_RACES) throw error;
    }
    const found = await kube.get(location);
    const live = found?.metadata.uid === seen.uid ? found : undefined;
    const outcome = moot(live);
    if (outcome || !live || !controllerOf(live)) return outcome ?? CHANGED;
    ({ resourceVersion } = live.metadata);
  }
}
