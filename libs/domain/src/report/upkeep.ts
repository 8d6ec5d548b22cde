import {
  controllerOf,
  controllerReference,
  Finalizers,
  isTerminating,
  Kinds,
  type KubeObject,
  type ObjectMeta,
} from '#contracts';
import type { Pass } from '../decide/pass.js';
import { ownedCopies } from '../placement/owned.js';

/** A change to the metadata of a worker, template or connection. It is not audited. */
export interface Upkeep {
  object: KubeObject;
  metadata: Pick<ObjectMeta, 'finalizers' | 'ownerReferences'>;
}

/** The finalizers that the object should have, if those are not the ones it has. */
export function finalizersFor(
  object: KubeObject,
  finalizer: string,
  wanted: boolean,
): Upkeep['metadata'] | undefined {
  const finalizers = object.metadata.finalizers ?? [];
  if (finalizers.includes(finalizer) === wanted) return undefined;
  if (!wanted) return { finalizers: finalizers.filter((other) => other !== finalizer) };
  return isTerminating(object) ? undefined : { finalizers: [...finalizers, finalizer] };
}

function templateUpkeep(pass: Pass, template: KubeObject, hasCopies: boolean): Upkeep[] {
  const { worker } = pass.seen;
  // The template outlasts the outcomes of its deletes, so that whoever waits for it to go finds them audited.
  const busy =
    hasCopies ||
    pass.state.intents.some(
      (intent) => intent.template === template.metadata.name && intent.operation.type === 'delete',
    );
  const finalizers = finalizersFor(template, Finalizers.copies, !isTerminating(template) || busy);
  const adoptable =
    template.kind === Kinds.WorkerResourceTemplate.kind &&
    !controllerOf(template) &&
    !isTerminating(template);
  const owners =
    adoptable && worker && !isTerminating(worker)
      ? {
          ownerReferences: [
            ...(template.metadata.ownerReferences ?? []).filter(({ uid }) => uid !== worker.metadata.uid),
            controllerReference(worker),
          ],
        }
      : undefined;
  return (finalizers ?? owners) ? [{ object: template, metadata: { ...finalizers, ...owners } }] : [];
}

export function upkeepOf(pass: Pass): Upkeep[] {
  const { worker, templates, settings } = pass.seen;
  const copies = ownedCopies(pass);
  const protects = pass.state.worker?.deletion !== 'released';
  const metadata =
    worker && settings.mode === 'standalone' && finalizersFor(worker, Finalizers.deleteProtection, protects);
  return [
    ...(metadata ? [{ object: worker, metadata }] : []),
    ...templates.flatMap((template) =>
      templateUpkeep(
        pass,
        template,
        copies.some(({ owner }) => owner === template),
      ),
    ),
  ];
}
