import { Annotations, controllerOf, kindKey, Kinds, type KubeObject, refOf, resourceKey } from '#contracts';
import { annotationOf, buildIdOfObject } from '../../model/deployment.js';
import type { Snapshot } from '../../model/snapshot.js';

export interface LiveCopy {
  object: KubeObject;
  key: string;
  buildID: string;
  /** `null` for the build's own Service. */
  template: string | null;
  /** The template that owns it. Absent when the worker does. */
  owner?: KubeObject;
}

/** The labelled objects that are Slipway's: those that one of its templates or, in standalone, the worker controls. */
export function ownedCopies({ copies, templates, worker, settings }: Snapshot): LiveCopy[] {
  return copies.flatMap((object): LiveCopy[] => {
    const buildID = buildIdOfObject(object);
    const controller = controllerOf(object)?.uid;
    if (!buildID || !controller) return [];
    const found = { object, buildID, key: resourceKey(refOf(object)) };
    const owner = templates.find(({ facts }) => facts.uid === controller)?.object;
    if (owner) return [{ ...found, owner, template: owner.metadata.name }];
    if (controller !== worker?.metadata.uid || settings.mode !== 'standalone') return [];
    const template = annotationOf(object, Annotations.template);
    if (template !== undefined) return [{ ...found, template }];
    const isService = kindKey(object) === kindKey(Kinds.Service) && annotationOf(object, Annotations.service);
    return isService ? [{ ...found, template: null }] : [];
  });
}
