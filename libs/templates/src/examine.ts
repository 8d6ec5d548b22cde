import {
  describeErrors,
  fieldErrors,
  isTerminating,
  type JsonObject,
  type KubeObject,
  objectAt,
  stringAt,
  type TemplateFacts,
  TemplateKind,
  type TemplateProblem,
  TemplateSpec,
  type TypeMeta,
} from '#contracts';
import {
  bodyDigest,
  type ExaminedTemplate,
  familyOf,
  isConfigMap,
  LIMITS,
  memoizedWith,
  nestsDeeperThan,
  typeOf,
} from '#domain';
import { type ConfigMapLookup, withValues } from './content.js';
import { validateTemplate } from './validate.js';

export type KindSupport =
  | { state: 'ready' | 'not-installed' | 'cluster-scoped' }
  /** It is installed but cannot be watched, so nothing is known of its copies. */
  | { state: 'unreadable'; message: string };

export interface TemplateEnvironment {
  /** `null` allows every kind but Secret. */
  allowedKinds: readonly string[] | null;
  support: (type: TypeMeta) => KindSupport;
  configMap: ConfigMapLookup;
}

export function workerNameOf(template: JsonObject): string | undefined {
  return (
    stringAt(template, 'spec', 'workerDeploymentRef', 'name') ??
    stringAt(template, 'spec', 'temporalWorkerDeploymentRef', 'name')
  );
}

/** What follows from a template's spec alone. */
const readSpec = memoizedWith((given: JsonObject, allowedKinds: readonly string[] | null) => {
  const { data: spec, error } = TemplateSpec.safeParse(given);
  const raw = objectAt(given, 'template') ?? {};
  return {
    spec,
    errors: error ? fieldErrors(error, 'spec') : validateTemplate(spec, allowedKinds),
    renders: typeOf(raw),
    family: nestsDeeperThan(raw, LIMITS.nesting) ? null : familyOf(raw),
    versionStatuses: TemplateSpec.shape.versionStatuses.safeParse(given.versionStatuses).data ?? null,
  };
}, 1);

function kindProblem(type: TypeMeta, support: KindSupport): TemplateProblem | undefined {
  const name = `${type.kind} in ${type.apiVersion}`;
  switch (support.state) {
    case 'ready':
      return undefined;
    case 'not-installed':
      return { reason: 'KindNotInstalled', message: `the cluster does not serve ${name}` };
    case 'cluster-scoped':
      return { reason: 'InvalidTemplate', message: `spec.template.kind: ${name} is cluster-scoped` };
    case 'unreadable':
      return { reason: 'ApplyFailed', message: support.message };
  }
}

function examine(object: KubeObject, env: TemplateEnvironment, refusal?: TemplateProblem): ExaminedTemplate {
  const { spec, errors, renders, family, versionStatuses } = readSpec(
    objectAt(object, 'spec') ?? {},
    env.allowedKinds,
  );
  const resolve = (): { body?: JsonObject; problem?: TemplateProblem } => {
    if (!spec || errors.length > 0)
      return { problem: { reason: 'InvalidTemplate', message: describeErrors(errors) } };
    const problem = refusal ?? kindProblem(renders, env.support(renders));
    if (problem) return { problem };
    return isConfigMap(renders) ? withValues(spec, env.configMap) : { body: spec.template };
  };
  const { body, problem = null } = resolve();

  const facts: TemplateFacts = {
    name: object.metadata.name,
    kind: TemplateKind.parse(object.kind),
    uid: object.metadata.uid,
    generation: object.metadata.generation ?? 0,
    deleting: isTerminating(object),
    renders,
    family,
    versionStatuses,
    body: body ? bodyDigest(body) : null,
    problem,
  };
  return { object, facts, body, updatePolicy: spec?.updatePolicy, errors };
}

function byAge(a: KubeObject, b: KubeObject): number {
  const key = ({ metadata, kind }: KubeObject): string =>
    `${metadata.creationTimestamp ?? ''} ${metadata.name} ${kind === 'WorkerResourceTemplate' ? 0 : 1}`;
  return key(a) < key(b) ? -1 : 1;
}

/**
 * Judges all the templates of one worker. Where two share a name or there are too many, the newer gives way.
 * Creation times have whole seconds, so `known`, the UIDs in the order they were first seen, settles ties.
 */
export function examineTemplates(
  objects: readonly KubeObject[],
  env: TemplateEnvironment,
  known: readonly string[] = [],
): ExaminedTemplate[] {
  const rank = ({ metadata }: KubeObject): number =>
    known.includes(metadata.uid) ? known.indexOf(metadata.uid) : known.length;
  const ordered = objects.toSorted((a, b) => rank(a) - rank(b) || byAge(a, b));
  return ordered.map((object, index) => {
    const { name } = object.metadata;
    if (index >= LIMITS.templatesPerWorker) {
      const message = `the worker already has ${LIMITS.templatesPerWorker} templates, which is the limit`;
      return examine(object, env, { reason: 'InvalidTemplate', message });
    }
    const older = ordered.slice(0, index).find((other) => other.metadata.name === name);
    const message = `the older ${older?.kind} ${name} gives its copies the same names`;
    return examine(object, env, older && { reason: 'Conflict', message });
  });
}
