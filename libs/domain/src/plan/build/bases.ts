import { type BaseFacts, type JsonObject, Kinds, objectAt } from '#contracts';
import { bodyDigest } from '../../data/digest.js';
import type { Answer } from '../../model/readings.js';
import { BASE_KINDS, type BaseKind } from '../../model/snapshot.js';
import { type Stage, stored, type View } from '../../model/stage.js';
import { DEFAULT_BASES } from '../../render/base.js';
import { applying } from '../intents/writes.js';

export interface Base {
  facts: BaseFacts;
  template: JsonObject;
}

/** A base template as it is now. */
export function* baseOf({ bases, settings }: View, kind: BaseKind): Stage<Answer<Base>> {
  const object = bases[kind];
  if (!object) {
    const message = `A new build needs the ${kind} ${settings.namespace}/${settings.baseNames[kind]}, which does not exist.`;
    return { problem: { reason: 'BaseTemplateNotFound', message } };
  }
  const template = objectAt(object, 'template') ?? {};
  const { name, resourceVersion } = object.metadata;
  return { value: { template, facts: { name, resourceVersion, body: yield* stored(template) } } };
}

/** Creates the built-in default of a base template that is missing. */
export function* planBases({ bases, settings }: View): Stage {
  for (const kind of settings.createsBases ? BASE_KINDS : []) {
    if (bases[kind]) continue;
    const metadata = { name: settings.baseNames[kind], namespace: settings.namespace };
    const manifest = { apiVersion: Kinds[kind].apiVersion, kind, metadata, template: DEFAULT_BASES[kind] };
    const operation = { type: 'ensure', body: bodyDigest(manifest) } as const;
    const reason = `The ${kind} ${metadata.name} does not exist, so the built-in default is created.`;
    yield { want: { ...applying(manifest, undefined), operation, buildID: null, reason, cause: undefined } };
  }
}
