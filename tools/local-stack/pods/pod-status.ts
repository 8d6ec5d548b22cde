import type { V1Pod } from '@kubernetes/client-node';

export type PodState = 'ready' | 'running' | { reason: string; message: string };

/** A merge patch of what a kubelet would report. The UID keeps it off a later pod of the same name. */
export function statusPatch(pod: V1Pod, state: PodState): object {
  const now = new Date().toISOString();
  const ready = state === 'ready';
  const started = typeof state === 'string';
  const conditions = { PodScheduled: true, Initialized: true, ContainersReady: ready, Ready: ready };
  return {
    metadata: { uid: pod.metadata?.uid },
    status: {
      phase: started ? 'Running' : 'Pending',
      startTime: now,
      conditions: Object.entries(conditions).map(([type, holds]) => ({
        type,
        status: holds ? 'True' : 'False',
        lastTransitionTime: now,
      })),
      containerStatuses: pod.spec?.containers.map(({ name, image }) => ({
        name,
        image,
        imageID: '',
        ready,
        started,
        restartCount: 0,
        state: started ? { running: { startedAt: now } } : { waiting: state },
      })),
    },
  };
}
