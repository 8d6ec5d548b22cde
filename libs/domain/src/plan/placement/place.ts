import type { Family, TemplateKind, TypeMeta, VersionStatus } from '#contracts';
import { type Build, effectiveStatus, type Template, type WorkerState } from '../../model/state.js';

export interface Placement {
  template: string;
  /** `null` for a ConfigMap that pods still reference after its template has gone. */
  templateKind: TemplateKind | null;
  renders: TypeMeta;
  buildID: string;
  /** `hold`: what exists stays as it is, and nothing is added. */
  verdict: 'apply' | 'remove' | 'hold';
  /** One plain sentence. */
  reason: string;
}

type Ruling = Pick<Placement, 'verdict' | 'reason'>;

const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };

export function selects(template: Pick<Template, 'versionStatuses'>, status: VersionStatus): boolean {
  return template.versionStatuses?.includes(status) ?? true;
}

export function isUsable(template: Template): boolean {
  return !template.deleting && template.problem === null;
}

/** Within a family, a template that lists a status displaces one that lists none. */
export function displacer(
  templates: readonly Template[],
  template: Template,
  status: VersionStatus,
): Template | undefined {
  if (template.family === null || template.versionStatuses !== null) return undefined;
  return templates.find(
    (other) => other.family === template.family && isUsable(other) && other.versionStatuses?.includes(status),
  );
}

function restsAtZero({ asleep, sunsetSince }: Build): boolean {
  return asleep || sunsetSince !== null;
}

/** A build is not left without a budget or an autoscaler for the sake of one that cannot be applied. */
export function unreadySuccessor(
  templates: readonly Template[],
  family: Family | null,
  build: Build,
): Template | undefined {
  const status = effectiveStatus(build);
  if (!family || !status || (family === 'autoscaler' && restsAtZero(build))) return undefined;
  const successors = templates.filter((t) => t.family === family && !t.deleting && selects(t, status));
  return successors.every(({ problem }) => problem) ? successors[0] : undefined;
}

function describeStatus(build: Build): string {
  if (build.standby) return `is ${build.status} but routing may return to it, so it counts as Current`;
  return build.pinned
    ? `is ${build.status} but has running pinned workflows, so it counts as Draining`
    : `is ${build.status}`;
}

function rule(state: WorkerState, template: Template, build: Build): Ruling {
  const status = effectiveStatus(build);
  const subject = `Build ${build.buildID}`;
  if (template.deleting) return { verdict: 'remove', reason: `Template ${template.name} is being deleted.` };
  if (template.family === 'autoscaler' && restsAtZero(build)) {
    return {
      verdict: 'remove',
      reason: `${subject} is ${build.asleep ? 'asleep' : 'in its sunset'}, and an autoscaler would keep it from 0.`,
    };
  }
  if (template.problem) {
    const { reason, message } = template.problem;
    return { verdict: 'hold', reason: `Template ${template.name} cannot be applied (${reason}): ${message}` };
  }
  if (status === null) return { verdict: 'hold', reason: `${subject} has no known status yet.` };

  const fact = `${subject} ${describeStatus(build)}`;
  const listed = template.versionStatuses?.join(', ');
  if (!selects(template, status)) {
    return { verdict: 'remove', reason: `${fact}, and ${template.name} selects only ${listed}.` };
  }
  const other = displacer(state.templates, template, status);
  if (other) {
    const reason = `${fact}, and ${other.name} lists ${status}, so it displaces ${template.name}.`;
    return { verdict: 'remove', reason };
  }
  return { verdict: 'apply', reason: `${fact}, and ${template.name} selects ${listed ?? 'every status'}.` };
}

function placeBuild(state: WorkerState, build: Build): Placement[] {
  const { buildID } = build;
  const referenced = (build.spec?.configs ?? []).map((name): Placement => {
    const candidates = state.templates.filter((t) => t.name === name && t.renders.kind === CONFIG_MAP.kind);
    const template = candidates.find(isUsable) ?? candidates[0];
    const reason = `The pods of build ${buildID} reference ${name}, so its ConfigMap stays as long as they do.`;
    const templateKind = template?.kind ?? null;
    return { template: name, templateKind, renders: CONFIG_MAP, buildID, verdict: 'apply', reason };
  });
  const selected = state.templates
    .filter(({ name, kind }) => !referenced.some((p) => p.template === name && p.templateKind === kind))
    .map((template): Placement => {
      const { name, kind, renders } = template;
      return { template: name, templateKind: kind, renders, buildID, ...rule(state, template, build) };
    });
  return [...referenced, ...selected];
}

/** Which template applies to which build, and why or why not. */
export function place(state: WorkerState): Placement[] {
  return state.builds.flatMap((build) => placeBuild(state, build));
}
