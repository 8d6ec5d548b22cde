import { Annotations, controllerOf, kindKey, Kinds, type KubeObject, refOf, resourceKey } from '#contracts';
import type { Pass } from '../decide/pass.js';
import { annotationOf, buildIdOfObject } from '../versions/live.js';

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
export function ownedCopies({ seen }: Pass): LiveCopy[] {
  return seen.copies.flatMap((object): LiveCopy[] => {
    const buildID = buildIdOfObject(object);
    const controller = controllerOf(object)?.uid;
    if (!buildID || !controller) return [];
    const found = { object, buildID, key: resourceKey(refOf(object)) };
    const owner = seen.templates.find(({ metadata }) => metadata.uid === controller);
    if (owner) return [{ ...found, owner, template: owner.metadata.name }];
    if (controller !== seen.worker?.metadata.uid || seen.settings.mode !== 'standalone') return [];
    const template = annotationOf(object, Annotations.template);
    if (template !== undefined) return [{ ...found, template }];
    const isService = kindKey(object) === kindKey(Kinds.Service) && annotationOf(object, Annotations.service);
    return isService ? [{ ...found, template: null }] : [];
  });
}
