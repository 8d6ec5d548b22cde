import { Kinds } from '#contracts';
import { differences, toChanges } from '../data/diff.js';
import { DEFAULT_BASES } from '../render/base.js';
import type { BaseKind } from './observation.js';
import type { Pass } from './pass.js';
import { refOfManifest } from './writes.js';

export const BASE_KINDS: readonly BaseKind[] = ['PodTemplate', 'ServiceTemplate'];

/** Creates the built-in default of a base template that is missing. */
export function tendBases(pass: Pass): void {
  const { namespace, baseNames, createsBases } = pass.seen.settings;
  for (const kind of createsBases ? BASE_KINDS : []) {
    if (pass.seen.base(kind)) continue;
    const metadata = { name: baseNames[kind], namespace };
    const manifest = { apiVersion: Kinds[kind].apiVersion, kind, metadata, template: DEFAULT_BASES[kind] };
    pass.want({
      operation: { type: 'ensure', body: pass.digest(manifest) },
      resource: refOfManifest(manifest),
      buildID: null,
      reason: `The ${kind} ${metadata.name} does not exist, so the built-in default is created.`,
      cause: undefined,
      diff: () => toChanges(differences(undefined, manifest)),
    });
  }
}
