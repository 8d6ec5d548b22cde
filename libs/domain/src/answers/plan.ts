import {
  type Change,
  type JsonObject,
  type KubeObject,
  objectAt,
  type Plan,
  type PlanItem,
  resourceKey,
  without,
  type WorkerPath,
} from '#contracts';
import { differences, toChanges } from '../data/diff.js';
import { same } from '../data/digest.js';
import { updatePolicyOf } from '../placement/configs.js';
import { place, type Placement, unreadySuccessor } from '../placement/place.js';
import { findWarnings } from '../placement/warnings.js';
import { renderCopy } from '../render/copy.js';
import { type Copy, findBuild, type Template } from '../state/state.js';
import { isConfigMap } from '../templates/validate.js';
import { withContent } from '../values/content.js';
import { planNotes } from './plan-notes.js';
import type { Supposition } from './suppose.js';
import { placedResource } from './worker-view.js';

export interface PlanInput extends Supposition {
  path: WorkerPath;
  /** Those that `bodiesForPlan` names. */
  bodies: ReadonlyMap<string, JsonObject>;
  stripTemporalPrefix: boolean;
}

export function bodiesForPlan({ before, proposed }: Supposition): string[] {
  const isProposed = (template: string | null): boolean =>
    proposed.some(({ facts }) => facts.name === template);
  const hasCopy = (template: string, buildID: string): boolean =>
    before.copies.some((copy) => copy.template === template && copy.buildID === buildID);
  return [
    ...before.templates,
    ...before.copies.filter(({ template }) => isProposed(template)),
    ...before.builds.flatMap(({ configs, buildID }) =>
      configs.filter(({ template }) => !hasCopy(template, buildID)),
    ),
  ].flatMap(({ body }) => body || []);
}

function bodyOf({ proposed, bodies }: PlanInput, { body }: Pick<Template, 'body'>): JsonObject | undefined {
  return proposed.find(({ facts }) => facts.body === body)?.body ?? bodies.get(body ?? '');
}

function withoutOwner(copy: JsonObject): JsonObject {
  return { ...copy, metadata: without(objectAt(copy, 'metadata') ?? {}, 'ownerReferences') };
}

/** Both ways, since a recorded body has no managed fields by which to tell what is dropped. */
function changesBetween(from: JsonObject | undefined, to: JsonObject): Change[] {
  const set = differences(from as KubeObject | undefined, to);
  const dropped = (from ? differences(to as KubeObject, from) : [])
    .filter((back) => !set.some(({ path }) => path.every((step, i) => step === back.path[i])))
    .map((back) => ({ path: back.path, from: back.to, to: back.from }));
  return toChanges([...set, ...dropped]);
}

/** The apply that a placement calls for, if it calls for one. */
function applyFor(input: PlanInput, placement: Placement, copy: Copy | undefined): PlanItem | undefined {
  const { path, after, bodies, stripTemporalPrefix } = input;
  const { template: name, templateKind, buildID } = placement;
  const proposal = input.proposed.find(({ facts }) => facts.name === name && facts.kind === templateKind);
  if (copy && !proposal?.body) return undefined;

  const build = findBuild(after, buildID);
  const template = after.templates.find((t) => t.name === name && t.kind === templateKind);
  const applied = copy && bodies.get(copy.body);
  const kept = applied ?? bodies.get(build?.configs.find((config) => config.template === name)?.body ?? '');
  const body = (template && bodyOf(input, template)) ?? kept;
  if (!body) return undefined;
  const policy = updatePolicyOf(proposal, build?.recipe?.configs.includes(name) ?? false);
  const keepsContent = kept && isConfigMap(placement.renders) && policy === 'NewVersion';
  const desired = renderCopy(name, keepsContent ? withContent(body, kept) : body, {
    namespace: path.namespace,
    worker: path.name,
    buildID,
    deploymentName: build?.recipe?.deploymentName ?? '',
    temporalNamespace: build?.recipe?.link.temporalNamespace ?? '',
    stripTemporalPrefix,
  });
  const existing = applied && withoutOwner(applied);
  if (same(existing, desired)) return undefined;
  return {
    action: 'apply',
    template: name,
    buildID,
    resource: placedResource(path.name, placement),
    reason: copy ? `Template ${name} would render differently for build ${buildID}.` : placement.reason,
    diff: changesBetween(existing, desired),
    redacted: false,
  };
}

function awaitsSuccessor({ before, after }: Supposition, { template, buildID }: Copy): boolean {
  const family = before.templates.find(({ name }) => name === template)?.family ?? null;
  const build = findBuild(after, buildID);
  return build !== undefined && unreadySuccessor(after.templates, family, build) !== undefined;
}

function deleteFor(input: PlanInput, placements: Placement[], copy: Copy): PlanItem | undefined {
  const { template, buildID, resource } = copy;
  if (template === null) return undefined;
  const own = placements.filter((p) => p.template === template && p.buildID === buildID);
  const ruling = own.find((p) => resourceKey(placedResource(input.path.name, p)) === resourceKey(resource));
  const stays =
    ruling?.verdict === 'apply' || (ruling ? [ruling] : own).some(({ verdict }) => verdict === 'hold');
  if (stays || awaitsSuccessor(input, copy)) return undefined;
  const reason =
    ruling?.reason ?? `Template ${template} no longer gives build ${buildID} a ${resource.kind}.`;
  return { action: 'delete', template, buildID, resource, reason, diff: [], redacted: false };
}

/** The writes that would take the recorded copies to the supposed placements. */
export function plan(input: PlanInput): Plan {
  const { path, after } = input;
  if (!after.worker || after.worker.deletion) {
    const note = `The worker ${after.worker ? 'is being deleted' : 'does not exist'}, so nothing would be applied.`;
    return { items: [], notes: [note], warnings: [] };
  }
  const placements = place(after);
  const copies = new Map(after.copies.filter((c) => !c.deleting).map((c) => [resourceKey(c.resource), c]));
  const deletes = [...copies.values()].flatMap((copy) => deleteFor(input, placements, copy) ?? []);
  const applies = placements
    .filter(({ verdict }) => verdict === 'apply')
    .flatMap((p) => applyFor(input, p, copies.get(resourceKey(placedResource(path.name, p)))) ?? []);
  return {
    items: [...deletes, ...applies],
    notes: planNotes(input, placements, input.bodies),
    warnings: findWarnings(after, (template) => bodyOf(input, template) ?? {}),
  };
}
