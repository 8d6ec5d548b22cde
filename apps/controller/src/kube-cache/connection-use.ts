import { type ConnectionRef, controllerOf, Kinds, type KubeObject } from '#contracts';
import { annotatedEndpoint, readWorkerBasics } from '#domain';

export function connectionId(namespace: string | undefined, { kind, name }: ConnectionRef): string {
  return `${kind === 'Connection' ? namespace : ''}/${name}`;
}

/** The connection that a worker names, or that a build's pods use. */
export function connectionOf(object: KubeObject | undefined): string | undefined {
  if (!object) return undefined;
  const ref =
    object.kind === Kinds.WorkerDeployment.kind
      ? readWorkerBasics(object).value?.connectionRef
      : controllerOf(object) && annotatedEndpoint(object)?.ref;
  return ref && connectionId(object.metadata.namespace, ref);
}
