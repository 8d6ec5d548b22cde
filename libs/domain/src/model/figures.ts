import type { Census, VersionStatus } from '#contracts';

/** What a build's pods request together, in cores and bytes. */
export interface Load {
  pods: number;
  cpu: number;
  memory: number;
}

/** What changes too often to be history. It is kept beside the log, to be shown, and to tell when replicas have changed. */
export interface BuildFigures {
  buildID: string;
  /** The one that its load is charged to. */
  status: VersionStatus | null;
  /** Both are absent without a Deployment. */
  replicas?: { desired: number; ready: number };
  load?: Load;
  pinned?: Census & { countedAt: number };
  /** `waking`: it may sleep, is not asleep, and has no ready pod. */
  sleep?: 'asleep' | 'waking';
  scaleDownAt?: number;
  deleteAt?: number;
}
