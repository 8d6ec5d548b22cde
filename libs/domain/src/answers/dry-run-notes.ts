import { effectiveStatus, findBuild, type WorkerState } from '../model/state.js';
import { contentDigest } from '../model/template.js';
import { place } from '../plan/placement/place.js';
import type { DryRun } from './dry-run.js';

function* templateNotes({ state: before, proposed, bodies }: DryRun): Generator<string> {
  for (const { facts, body, updatePolicy = 'NewVersion' } of proposed) {
    const { name, kind, problem } = facts;
    if (problem) {
      yield `Template ${name} could not be applied (${problem.reason}: ${problem.message}), so its copies would stay as they are.`;
    }
    const isReferenced = findBuild(before, before.target)?.spec?.configs.includes(name);
    if (!body || !isReferenced || updatePolicy !== 'NewVersion') continue;
    const present = bodies.get(before.templates.find((t) => t.name === name && t.kind === kind)?.body ?? '');
    if (present && contentDigest(present) === contentDigest(body)) continue;
    yield (
      `The pods reference ${name}, so its new content would roll out as a new build, and existing builds would ` +
      `keep theirs. Under unsafeCustomBuildID, the copy of build ${before.target} would change and its pods would roll.`
    );
  }
}

function* statusNotes(before: WorkerState, after: WorkerState): Generator<string> {
  const placements = place(after);
  const replicas = after.worker?.drainingReplicas ?? null;
  for (const build of after.builds) {
    const { buildID } = build;
    if (build.status === findBuild(before, buildID)?.status) continue;
    const isAutoscaled = after.templates.some(
      ({ name, family }) =>
        family === 'autoscaler' &&
        placements.some((p) => p.template === name && p.buildID === buildID && p.verdict === 'apply'),
    );
    if (effectiveStatus(build) === 'Draining' && !isAutoscaled && replicas !== null) {
      yield `Build ${buildID} would have no autoscaler, so drainingDeployment.replicas would scale it to ${replicas}.`;
    }
    if (effectiveStatus(build) === 'Drained') {
      yield (
        `After scaledownDelay, build ${buildID} would lose any autoscaler and be scaled to 0. ` +
        'After deleteDelay it would be deleted with its copies.'
      );
    }
  }
}

/** What would follow besides the writes to copies. */
export function dryRunNotes(request: DryRun, after: WorkerState): string[] {
  return [...templateNotes(request), ...statusNotes(request.state, after)];
}
