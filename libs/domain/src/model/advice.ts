import type { Snapshot } from './snapshot.js';

/** The command that moves a worker on, as a message quotes it. */
export function commandLine(
  { namespace, name }: Pick<Snapshot, 'namespace' | 'name'>,
  verb: 'resume' | 'promote' | 'abort' | 'retry',
): string {
  return `"slipway ${verb} ${name} -n ${namespace}"`;
}
