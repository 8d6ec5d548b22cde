/** Text as a string in one of Temporal's queries. */
export function quoted(text: string): string {
  return `'${text.replaceAll(/['\\]/g, '\\$&')}'`;
}

export function quotedTime(at: number): string {
  return quoted(new Date(at).toISOString());
}

export function isAmong(field: string, values: readonly string[]): string {
  return `${field} IN (${values.map(quoted).join(', ')})`;
}

export const VERSION_FIELD = 'TemporalWorkerDeploymentVersion';

export function versionName(deployment: string, buildID: string): string {
  return `${deployment}:${buildID}`;
}

/** A paused workflow needs its build too, and a server that cannot pause refuses to be asked for that status. */
export const OPEN_AND_PINNED =
  "ExecutionStatus NOT IN ('Completed', 'Failed', 'Canceled', 'Terminated', 'ContinuedAsNew', 'TimedOut') " +
  "AND TemporalWorkflowVersioningBehavior = 'Pinned'";

export function pinnedQuery(deployment: string, buildID: string): string {
  return `${VERSION_FIELD} = ${quoted(versionName(deployment, buildID))} AND ${OPEN_AND_PINNED}`;
}
