import {
  type Fact,
  type FieldError,
  type KubeObject,
  type PlanRequest,
  type ProposedTemplate,
  type WorkerPath,
} from '#contracts';
import { evolve } from '../state/evolve.js';
import { findBuild, hasWork, type WorkerState } from '../state/state.js';
import {
  type ExaminedTemplate,
  examineTemplates,
  type TemplateEnvironment,
  workerNameOf,
} from '../templates/examine.js';

/** A worker as it would be after the changes of a request. */
export interface Supposition {
  before: WorkerState;
  after: WorkerState;
  proposed: ExaminedTemplate[];
  /** Of the request. With any, the rest means nothing. */
  errors: FieldError[];
}

type Named = { kind: string; name: string };
const isSame = (a: Named, b: Named): boolean => a.kind === b.kind && a.name === b.name;
const named = ({ kind, metadata }: ProposedTemplate): Named => ({ kind, name: metadata.name });

function toObject({ kind, name }: Named, uid: string, spec?: unknown): KubeObject {
  return { apiVersion: '', kind, metadata: { name, uid, resourceVersion: '' }, spec };
}

/** The other templates take part by name only, for the rules on shared names and on their number. */
function examineProposed(
  state: WorkerState,
  manifests: ProposedTemplate[],
  env: TemplateEnvironment,
): ExaminedTemplate[] {
  const proposed = manifests.map((manifest, index) => {
    const uid = state.templates.find((t) => isSame(t, named(manifest)))?.uid ?? `proposed-${index}`;
    return toObject(named(manifest), uid, manifest.spec);
  });
  const others = state.templates
    .filter((template) => !manifests.some((manifest) => isSame(template, named(manifest))))
    .map((template) => toObject(template, template.uid));
  const known = [...state.templates.map(({ uid }) => uid), ...proposed.map(({ metadata }) => metadata.uid)];
  const examined = examineTemplates([...others, ...proposed], env, known);
  return proposed.flatMap((object) => examined.filter((template) => template.object === object));
}

function* manifestErrors(
  path: WorkerPath,
  state: WorkerState,
  manifest: ProposedTemplate,
  examined?: ExaminedTemplate,
): Generator<FieldError> {
  if ((manifest.metadata.namespace ?? path.namespace) !== path.namespace) {
    yield { path: ['metadata', 'namespace'], message: `must be ${path.namespace}` };
  }
  if ((workerNameOf(manifest) ?? path.name) !== path.name) {
    yield { path: ['spec', 'workerDeploymentRef', 'name'], message: `must be ${path.name}` };
  }
  if (state.worker?.mode === 'companion' && manifest.kind !== 'BuildResourceTemplate') {
    yield { path: ['kind'], message: 'must be BuildResourceTemplate, the only kind that a companion serves' };
  }
  const problem = examined?.facts.problem;
  if (examined?.errors.length) yield* examined.errors;
  else if (problem?.reason === 'InvalidTemplate') yield { path: ['spec'], message: problem.message };
}

function* requestErrors(
  path: WorkerPath,
  state: WorkerState,
  request: PlanRequest,
  proposed: ExaminedTemplate[],
): Generator<FieldError> {
  for (const [index, manifest] of request.templates.entries()) {
    if (request.templates.slice(0, index).some((other) => isSame(named(other), named(manifest)))) {
      yield { path: ['templates', index, 'metadata', 'name'], message: 'is given twice' };
    }
    for (const error of manifestErrors(path, state, manifest, proposed[index])) {
      yield { ...error, path: ['templates', index, ...error.path] };
    }
  }
  for (const buildID of Object.keys(request.statuses)) {
    if (!findBuild(state, buildID))
      yield { path: ['statuses', buildID], message: 'is not a build of this worker' };
  }
}

/** Folds the events that the controller would record, had it observed the request's templates and statuses. */
export function suppose(
  path: WorkerPath,
  before: WorkerState,
  request: PlanRequest,
  env: TemplateEnvironment,
): Supposition {
  const proposed = examineProposed(before, request.templates, env);
  let after = before;
  const record = (fact: Fact, buildID: string | null = null): void => {
    const actor = { source: 'slipway', name: null } as const;
    after = evolve(after, {
      ...fact,
      buildID,
      actor,
      version: after.version + 1,
      occurredAt: after.latestAt,
    });
  };
  for (const { facts } of proposed) record({ type: 'TemplateObserved', data: facts });
  for (const [buildID, to] of Object.entries(request.statuses)) {
    record(
      { type: 'VersionStatusChanged', data: { from: findBuild(before, buildID)?.status ?? null, to } },
      buildID,
    );
    if (hasWork(to)) record({ type: 'SunsetCancelled', data: { reason: '' } }, buildID);
  }
  return { before, after, proposed, errors: [...requestErrors(path, before, request, proposed)] };
}
