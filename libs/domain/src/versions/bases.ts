import { type BaseFacts, type JsonObject, objectAt } from '#contracts';
import type { Answer, BaseKind } from '../decide/observation.js';
import type { Pass } from '../decide/pass.js';

export interface Base {
  facts: BaseFacts;
  template: JsonObject;
}

/** A base template as it is now. */
export function baseOf(pass: Pass, kind: BaseKind): Answer<Base> {
  const object = pass.seen.base(kind);
  const { namespace, baseNames } = pass.seen.settings;
  if (!object) {
    const message = `A new build needs the ${kind} ${namespace}/${baseNames[kind]}, which does not exist.`;
    return { problem: { reason: 'BaseTemplateNotFound', message } };
  }
  const template = objectAt(object, 'template') ?? {};
  const { name, resourceVersion } = object.metadata;
  return { value: { template, facts: { name, resourceVersion, body: pass.digest(template) } } };
}
