import { numberAt, objectsAt, stringAt, type TemplateStatus, without } from '#contracts';
import { same } from '../data/digest.js';
import { kubeTime } from '../data/time.js';
import { deploymentOf, type View } from '../model/stage.js';
import { effectiveStatus, findBuild, intentFor } from '../model/state.js';
import type { ExaminedTemplate } from '../model/template.js';
import type { CopyReport } from '../plan/placement/copies.js';
import { type Statement, toConditions } from './conditions.js';

type Version = NonNullable<TemplateStatus['versions']>[number];

function versionOf(view: View, { object, facts }: ExaminedTemplate, report: CopyReport): Version {
  const { buildID, resource, applied, digest, waitingFor } = report;
  const before = objectsAt(object, 'status', 'versions').find((version) => version.buildID === buildID);
  const build = findBuild(view.state, buildID);
  const current = applied && digest !== undefined && !facts.problem;
  const entry = {
    buildID,
    versionStatus: (build && effectiveStatus(build)) ?? undefined,
    resourceName: resource.name,
    lastAppliedGeneration: current ? facts.generation : numberAt(before, 'lastAppliedGeneration'),
    lastAppliedHash: current ? digest.slice(0, 16) : stringAt(before, 'lastAppliedHash'),
    applyError: intentFor(view.state, resource)?.failure?.message,
    waitingFor,
  };
  const unchanged = before && same(without(before, 'lastTransitionTime'), entry) ? before : undefined;
  return { ...entry, lastTransitionTime: stringAt(unchanged, 'lastTransitionTime') ?? kubeTime(view.now) };
}

function readiness(view: View, { facts }: ExaminedTemplate, reports: CopyReport[]): Omit<Statement, 'type'> {
  const unready = (reason: string, message: string): Omit<Statement, 'type'> => ({
    holds: false,
    reason,
    message,
  });
  if (facts.problem) return unready(facts.problem.reason, facts.problem.message);
  if (!view.worker)
    return unready('WorkerDeploymentNotFound', `WorkerDeployment ${view.name} does not exist.`);
  for (const { resource } of reports) {
    const failure = intentFor(view.state, resource)?.failure;
    if (failure)
      return unready(
        failure.code === 'Conflict' ? 'Conflict' : 'ApplyFailed',
        `${resource.kind} ${resource.name}: ${failure.message}`,
      );
  }
  const open = reports.find(({ applied, digest }) => digest !== undefined && !applied);
  if (open?.waitingFor)
    return unready('WaitingForHandOver', `Build ${open.buildID} is waiting for ${open.waitingFor}.`);
  if (open) return unready('Applying', `The copy for build ${open.buildID} is being applied.`);
  return {
    holds: true,
    reason: 'AllVersionsApplied',
    message: 'Every build that the template selects has its copy.',
  };
}

export function templateStatus(
  view: View,
  template: ExaminedTemplate,
  all: readonly CopyReport[],
): TemplateStatus {
  const { object, facts } = template;
  const own = all.filter(
    ({ templateUid, buildID, applied }) =>
      templateUid === facts.uid &&
      (applied || deploymentOf(view, buildID) || !findBuild(view.state, buildID)),
  );
  // Where a template has changed its kind, the new copy speaks for the build.
  const reports = own.filter((report) => own.find(({ buildID }) => buildID === report.buildID) === report);
  const versions = reports
    .map((report) => versionOf(view, template, report))
    .toSorted((a, b) => (a.buildID < b.buildID ? -1 : 1));
  const warnings = view.state.warnings
    .filter((warning) => warning.template === facts.name)
    .map(({ reason, message }) => ({ reason, message }));
  const [first] = warnings;
  const statements = [
    { type: 'Ready', ...readiness(view, template, own) },
    ...(first
      ? [
          {
            type: 'Warning',
            holds: true,
            reason: first.reason,
            message: warnings.map(({ message }) => message).join(' '),
          },
        ]
      : []),
  ];
  return {
    observedGeneration: facts.generation,
    versions: versions.length > 0 ? versions : undefined,
    warnings: first && warnings,
    conditions: toConditions(object, statements, view.now),
  };
}
