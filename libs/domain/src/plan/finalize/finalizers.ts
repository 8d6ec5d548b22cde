import {
  controllerOf,
  controllerReference,
  Finalizers,
  isTerminating,
  Kinds,
  type KubeObject,
  type ObjectMeta,
  refOf,
} from '#contracts';
import type { View } from '../../model/stage.js';
import { isAbout } from '../../model/state.js';
import { ownedCopies } from '../placement/owned.js';

/** A change to the metadata of a worker, template or connection. It is not audited. */
export interface MetadataPatch {
  object: KubeObject;
  metadata: Pick<ObjectMeta, 'finalizers' | 'ownerReferences'>;
}

/** The finalizers that the object should have, if those are not the ones it has. */
export function finalizersFor(
  object: KubeObject,
  finalizer: string,
  wanted: boolean,
): MetadataPatch['metadata'] | undefined {
  const finalizers = object.metadata.finalizers ?? [];
  if (finalizers.includes(finalizer) === wanted) return undefined;
  if (!wanted) return { finalizers: finalizers.filter((other) => other !== finalizer) };
  return isTerminating(object) ? undefined : { finalizers: [...finalizers, finalizer] };
}

/** A template is the worker's if it has no controller, or had an earlier worker of that name. */
export function isAdoptable(template: KubeObject, worker: KubeObject): boolean {
  if (template.kind !== Kinds.WorkerResourceTemplate.kind || [template, worker].some(isTerminating))
    return false;
  const owner = controllerOf(template);
  if (!owner) return true;
  return isAbout(refOf(worker))({ resource: owner }) && owner.uid !== worker.metadata.uid;
}

function templatePatch({ worker, state }: View, object: KubeObject, hasCopies: boolean): MetadataPatch[] {
  // The template outlasts the outcomes of its deletes, so that whoever waits for it to go finds them audited.
  const busy =
    hasCopies ||
    state.intents.some(
      ({ template, operation }) => template === object.metadata.name && operation.type === 'delete',
    );
  const finalizers = finalizersFor(object, Finalizers.copies, !isTerminating(object) || busy);
  const others = object.metadata.ownerReferences?.filter(
    ({ uid, controller }) => !controller && uid !== worker?.metadata.uid,
  );
  const owners =
    worker && isAdoptable(object, worker)
      ? { ownerReferences: [...(others ?? []), controllerReference(worker)] }
      : undefined;
  return (finalizers ?? owners) ? [{ object, metadata: { ...finalizers, ...owners } }] : [];
}

/** The finalizers of the worker and its templates, and the templates' owner. */
export function syncFinalizers(view: View): MetadataPatch[] {
  const { worker, templates, settings, state } = view;
  const copies = ownedCopies(view);
  const protects = state.worker?.deletion !== 'released';
  const metadata =
    worker && settings.mode === 'standalone' && finalizersFor(worker, Finalizers.deleteProtection, protects);
  return [
    ...(metadata ? [{ object: worker, metadata }] : []),
    ...templates.flatMap(({ object }) =>
      templatePatch(
        view,
        object,
        copies.some(({ owner }) => owner === object),
      ),
    ),
  ];
}
