import type { FieldError, PlanRequest, ProposedTemplate, TemplateKind, WorkerPath } from '#contracts';
import { type ExaminedTemplate, findBuild, templateObject, type WorkerState } from '#domain';
import { examineTemplates, type TemplateEnvironment, workerNameOf } from '#templates';

type Named = { kind: TemplateKind; name: string };
const isSame = (a: Named, b: Named): boolean => a.kind === b.kind && a.name === b.name;
const named = ({ kind, metadata }: ProposedTemplate): Named => ({ kind, name: metadata.name });

/** The other templates take part by name only, for the rules on shared names and on their number. */
export function examineProposed(
  state: WorkerState,
  manifests: ProposedTemplate[],
  env: TemplateEnvironment,
): ExaminedTemplate[] {
  const proposed = manifests.map((manifest, index) => {
    const uid = state.templates.find((t) => isSame(t, named(manifest)))?.uid ?? `proposed-${index}`;
    return { ...templateObject(named(manifest), uid), spec: manifest.spec };
  });
  const others = state.templates
    .filter((template) => !manifests.some((manifest) => isSame(template, named(manifest))))
    .map((template) => templateObject(template, template.uid));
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

export function* requestErrors(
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
