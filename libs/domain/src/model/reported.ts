import {
  type DeploymentDescription,
  type JsonObject,
  type KubeObject,
  objectAt,
  objectsAt,
  stringAt,
  VERSION_STATUSES,
  type VersionSummary,
  WorkerStatus,
} from '#contracts';
import { parseTime } from '../data/time.js';
import type { Answer, Answers, Question } from './readings.js';

// What a worker's own status says, whichever controller wrote it.

export function reportedTarget(worker: KubeObject | undefined): string | undefined {
  return stringAt(worker, 'status', 'targetVersion', 'buildID');
}

export function reportedVersions(worker: KubeObject | undefined): JsonObject[] {
  const status = objectAt(worker, 'status');
  const named = [objectAt(status, 'targetVersion'), objectAt(status, 'currentVersion')];
  return [...named.filter((version) => version !== undefined), ...objectsAt(status, 'deprecatedVersions')];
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
      return { value: 0 };
    case 'pollers':
      return { value: [] };
    default:
      return { value: null };
  }
}
