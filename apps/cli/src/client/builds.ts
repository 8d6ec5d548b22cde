import type { PinnedWork, VersionView } from '#contracts';
import { age, paragraphs, textLines, toSecond } from './output.js';
import { type Column, table } from './table.js';

function pinnedWorkOf({ pinned }: VersionView): PinnedWork | undefined {
  return typeof pinned === 'object' ? pinned : undefined;
}

function statusOf({ status, standby, asleep, keptAsDraining, pinned }: VersionView): string {
  // An older API has only `pinned`.
  const note = standby
    ? 'standing by'
    : asleep
      ? 'asleep'
      : (keptAsDraining || pinned === true) && 'pinned work';
  return `${status ?? 'Unknown'}${note ? ` (${note})` : ''}`;
}

function holdersOf(version: VersionView, now: number): string {
  const { count, oldestStartedAt, types = [], query } = pinnedWorkOf(version) ?? {};
  if (!count || !oldestStartedAt) return '';
  const others = count - types.reduce((sum, type) => sum + type.count, 0);
  const kinds = [
    ...types.map((type) => `${type.count} ${type.name}`),
    ...(others > 0 ? [`${others} others`] : []),
  ];
  return textLines([
    `${version.buildID} is held by ${count} pinned workflow${count === 1 ? '' : 's'}: ${kinds.join(', ')}.`,
    `  The oldest began ${age(oldestStartedAt, now)} ago, at ${toSecond(oldestStartedAt)}. This query lists them:`,
    `  ${query}`,
  ]);
}

/** A worker's builds, and then who holds each old one. */
export function describeBuilds(versions: readonly VersionView[], now: number): string {
  const columns: Column<VersionView>[] = [
    ['BUILD', (v) => v.buildID],
    ['STATUS', statusOf, true],
    ['AGE', (v) => age(v.since, now)],
    ['DEPLOYMENT', (v) => v.deployment],
    ['READY', ({ replicas }) => replicas && `${replicas.ready}/${replicas.desired}`],
    ['RAMP', ({ rampPercentage }) => (typeof rampPercentage === 'number' ? `${rampPercentage}%` : null)],
    ['PINNED', (v) => pinnedWorkOf(v)?.count.toString()],
    ['SCALE-DOWN', (v) => v.scaleDownAt && toSecond(v.scaleDownAt)],
    ['DELETION', (v) => v.deleteAt && toSecond(v.deleteAt)],
  ];
  if (versions.length === 0) return '';
  return paragraphs(table(versions, columns), ...versions.map((version) => holdersOf(version, now)));
}
