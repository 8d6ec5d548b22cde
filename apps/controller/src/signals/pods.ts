import { Injectable } from '@nestjs/common';
import { Kinds, type KubeObject, Labels, objectAt, objectsAt, parseKey, stringAt } from '#contracts';
import type { Answers } from '#domain';
import { KubeClient } from '#kube';
import { messageOf } from '#platform';

/** No rule reads more, and the rest would make each reading differ from the last. */
function trim({ apiVersion, kind, metadata, status }: KubeObject): KubeObject {
  const { name, uid, creationTimestamp, deletionTimestamp } = metadata;
  const { initContainerStatuses, containerStatuses } = objectAt(status) ?? {};
  const conditions = objectsAt(status, 'conditions').filter(({ type }) => type === 'PodScheduled');
  return {
    apiVersion,
    kind,
    metadata: { name, uid, resourceVersion: '', creationTimestamp, deletionTimestamp },
    status: { conditions, initContainerStatuses, containerStatuses },
  };
}

function awaitsContainers(pod: KubeObject): boolean {
  const [first] = ['initContainerStatuses', 'containerStatuses'].flatMap((list) =>
    objectsAt(pod, 'status', list),
  );
  return ['ContainerCreating', 'PodInitializing'].includes(
    stringAt(first, 'state', 'waiting', 'reason') ?? '',
  );
}

/** Lists a build's pods when a rule asks. A watch would cost memory for every pod of every worker, even at rest. */
@Injectable()
export class Pods {
  constructor(private readonly kube: KubeClient) {}

  async read(key: string, buildID: string): Promise<Answers['pods']> {
    const { namespace, name } = parseKey(key);
    const labelSelector = `${Labels.worker}=${name},${Labels.buildID}=${buildID}`;
    try {
      const { items } = await this.kube.list({ kind: Kinds.Pod, namespace }, { labelSelector }, trim);
      const stuck = items.find(awaitsContainers);
      return { items, mountFailure: stuck && (await this.mountFailure(namespace, stuck)) };
    } catch (error) {
      return { silent: `Its pods cannot be read: ${messageOf(error)}.` };
    }
  }

  /** A volume's missing Secret or ConfigMap shows only in an Event. */
  private async mountFailure(namespace: string, { metadata }: KubeObject): Promise<string | undefined> {
    const fieldSelector = `involvedObject.uid=${metadata.uid},reason=FailedMount`;
    const { items } = await this.kube.list({ kind: Kinds.Event, namespace }, { fieldSelector });
    return stringAt(items[0], 'message');
  }
}
