import { type KubeObject, Labels, stringAt, workerKey } from '#contracts';
import { workerNameOf } from '#templates';

// Which worker an object belongs to.

function keyIn({ metadata }: KubeObject, name: string | undefined): string | undefined {
  return name ? workerKey(metadata.namespace ?? '', name) : undefined;
}

export const keyOfWorker = (worker: KubeObject): string | undefined => keyIn(worker, worker.metadata.name);
export const keyOfTemplate = (template: KubeObject): string | undefined =>
  keyIn(template, workerNameOf(template));
export const keyOfCommand = (command: KubeObject): string | undefined =>
  keyIn(command, stringAt(command, 'spec', 'workerDeploymentRef', 'name'));
export const keyOfLabelled = (object: KubeObject): string | undefined =>
  keyIn(object, object.metadata.labels?.[Labels.worker]);

export const LABELLED = { labelSelector: `${Labels.worker},${Labels.buildID}` };
