import {
  type DeploymentDescription,
  type KubeObject,
  type VersionSummary,
  VERSION_STATUSES,
  WorkerStatus,
} from '#contracts';
import { parseTime } from '../data/time.js';
import { type CopyPlan, tendCopies } from '../placement/copies.js';
import { recordPhases } from '../sunset/phases.js';
import type { ExaminedTemplate } from '../templates/examine.js';
import { adoptBuilds } from '../versions/adopt.js';
import { homeOf } from '../versions/link.js';
import { observeBuilds, observeRouting } from '../versions/observe.js';
import { readWorkerBasics } from '../versions/worker.js';
import type { Answer, Answers, Question } from './observation.js';
import type { Pass } from './pass.js';

/** Beside the official controller: follow what it does, and serve the templates. */
export function accompany(pass: Pass, owner: KubeObject, templates: readonly ExaminedTemplate[]): CopyPlan {
  const basics = readWorkerBasics(owner).value;
  const home = basics && homeOf(pass, basics).value;
  const reported = pass.reportedTarget();
  if (reported && reported !== pass.state.target) {
    pass.emit(
      'TargetChanged',
      { from: pass.state.target, to: reported },
      { buildID: reported, actor: pass.state.worker?.cause.actor },
    );
  }
  adoptBuilds(pass, { basics, home });
  if (home) observeRouting(pass, home);
  observeBuilds(pass);
  recordPhases(pass, reported ? basics : undefined);
  return tendCopies(pass, { templates });
}

const ReportedStatus = WorkerStatus.pick({
  currentVersion: true,
  targetVersion: true,
  deprecatedVersions: true,
  lastModifierIdentity: true,
  managerIdentity: true,
});

function descriptionIn(worker: KubeObject | undefined): DeploymentDescription | null {
  const status = ReportedStatus.safeParse(worker?.status).data;
  if (!status?.targetVersion?.buildID) return null;
  const { currentVersion, targetVersion, deprecatedVersions = [] } = status;
  const reported = [targetVersion, ...(currentVersion ? [currentVersion] : []), ...deprecatedVersions];
  const versions = reported.flatMap((version): VersionSummary[] => {
    const known = VERSION_STATUSES.find((name) => name === version.status && name !== 'NotRegistered');
    const drainedSince = deprecatedVersions.find(({ buildID }) => buildID === version.buildID)?.drainedSince;
    return known
      ? [{ buildID: version.buildID, status: known, drainageChangedAt: parseTime(drainedSince) }]
      : [];
  });
  const ramping = versions.find((version) => version.status === 'Ramping')?.buildID ?? null;
  return {
    routing: {
      current: currentVersion?.buildID ?? null,
      ramping,
      percentage: targetVersion.rampPercentage ?? 0,
      rampingChangedAt: parseTime(targetVersion.rampingSince),
    },
    versions,
    manager: status.managerIdentity ?? '',
    lastModifier: status.lastModifierIdentity ?? '',
    conflictToken: '',
  };
}

/** Answers for Temporal from what the official controller wrote. It reports no pinned workflows. */
export function answerFromStatus(
  worker: KubeObject | undefined,
  question: Question,
): Answer<Answers[Question['about']]> {
  switch (question.about) {
    case 'deployment':
      return { value: descriptionIn(worker) };
    case 'pinned':
      return { value: question.buildIDs.map(() => 0) };
    case 'pollers':
      return { value: [] };
    default:
      return { value: null };
  }
}
