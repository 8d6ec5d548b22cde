import {
  type Change,
  type JsonObject,
  type Plan,
  type PlanItem,
  type PlanRequest,
  resourceKey,
  type WorkerPath,
} from '#contracts';
import { type Difference, differences, removalOf, reversed, toChanges } from '../data/diff.js';
import { writtenOf } from '../model/managed-fields.js';
import { NOT_LOOSE } from '../model/ownership.js';
import { bodiesOf, type Snapshot } from '../model/snapshot.js';
import { hasWork, isAbout, isRouted, type OpenIntent, type WorkerState } from '../model/state.js';
import type { ExaminedTemplate } from '../model/template.js';
import { findWarnings } from '../plan/placement/warnings.js';
import { reconcile } from '../reconcile.js';
import { dryRunNotes } from './dry-run-notes.js';
import { recordedSnapshot, standIn } from './recorded-snapshot.js';

export interface DryRun {
  path: WorkerPath;
  state: WorkerState;
  statuses: PlanRequest['statuses'];
  proposed: readonly ExaminedTemplate[];
  /** Those that `bodiesForDryRun` names. */
  bodies: Snapshot['bodies'];
  stripTemporalPrefix: boolean;
}

/** An autoscaler's successor is applied in the round after its removal. */
const ROUNDS = 2;

export function bodiesForDryRun(state: WorkerState): string[] {
  return [...bodiesOf(state), ...[...state.templates, ...state.copies].flatMap(({ body }) => body || [])];
}

/** With the statuses of the request, no write under way, and copies that are as their stand-ins will be. */
function altered({ state, statuses }: DryRun): WorkerState {
  const builds = state.builds.map((build) => {
    const [, status] = Object.entries(statuses).find(([buildID]) => buildID === build.buildID) ?? [];
    if (status)
      return { ...build, status, stale: false, standby: false, pinned: build.pinned && !hasWork(status) };
    // Temporal routes to one build in each way.
    const isDisplaced =
      isRouted(build.status) && Object.values(statuses).some((other) => other === build.status);
    return isDisplaced ? { ...build, status: 'Draining' as const } : build;
  });
  const copies = state.copies
    .filter(({ deleting }) => !deleting)
    .map((copy) => ({
      ...copy,
      written: writtenOf(standIn(copy.resource, { name: '', uid: copy.written.uid })),
    }));
  return { ...state, builds, copies, intents: [] };
}

/** Both ways, since a recorded body has no managed fields by which to tell what is dropped. */
function changesBetween(from: JsonObject | undefined, to: JsonObject): Change[] {
  const set = differences(from, to);
  const dropped = (from ? differences(to, from) : [])
    .filter((back) => !set.some(({ path }) => path.every((step, i) => step === back.path[i])))
    .map(reversed);
  const isOwner = ({ path }: Difference): boolean =>
    path[1] === 'ownerReferences' || Object.hasOwn(NOT_LOOSE, path[2] ?? '');
  return toChanges([...set, ...dropped].filter((difference) => !isOwner(difference)));
}

function itemFor({ state, proposed }: DryRun, intent: OpenIntent, bodies: Snapshot['bodies']): PlanItem[] {
  const { operation, resource, template, buildID } = intent;
  if (template === null || buildID === null) return [];
  const item = { template, buildID, resource, reason: intent.reason, redacted: false };
  const copy = state.copies.find((other) => isAbout(resource)(other) && !other.deleting);
  const applied = copy && bodies.get(copy.body);
  if (operation.type !== 'apply') return [{ ...item, action: 'delete', diff: removalOf(applied ?? {}) }];

  // The log lacks a template's update policy, so only a proposed one can be said to change a copy.
  if (copy && !proposed.some(({ facts }) => facts.name === template)) return [];
  const diff = changesBetween(applied, bodies.get(operation.body) ?? {});
  const reason = copy ? `Template ${template} would render differently for build ${buildID}.` : item.reason;
  return [{ ...item, action: 'apply', reason, diff }];
}

/** The writes to copies that `reconcile` makes of the recorded world, with the request's templates and statuses in it. */
export function dryRun(request: DryRun): Plan {
  const { path, state: before, proposed, stripTemporalPrefix } = request;
  if (!before.worker || before.worker.deletion) {
    const note = `The worker ${before.worker ? 'is being deleted' : 'does not exist'}, so nothing would be applied.`;
    return { items: [], notes: [note], warnings: [] };
  }
  const items = new Map<string, PlanItem>();
  const bodies = new Map(request.bodies);
  let state = altered(request);
  let templates: ExaminedTemplate[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const snapshot = recordedSnapshot(path, state, bodies, stripTemporalPrefix);
    const kept = snapshot.templates.filter(
      ({ facts }) => !proposed.some((other) => other.facts.uid === facts.uid),
    );
    templates = [...kept, ...proposed];
    const decision = reconcile(state, { ...snapshot, templates }, before.latestAt);
    for (const [digest, body] of decision.bodies) bodies.set(digest, body);
    const { intents, copies } = decision.state;
    for (const item of intents.flatMap((intent) => itemFor(request, intent, bodies)))
      items.set(resourceKey(item.resource), item);
    const left = copies.filter((copy) => items.get(resourceKey(copy.resource))?.action !== 'delete');
    state = { ...decision.state, worker: before.worker, intents: [], copies: left };
  }
  return {
    items: ['delete', 'apply'].flatMap((action) =>
      [...items.values()].filter((item) => item.action === action),
    ),
    notes: dryRunNotes(request, state),
    warnings: findWarnings(state, templates),
  };
}
