import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { slipwayCrds, startStack, type Stack, type StackOptions } from '../../tools/local-stack/index.js';

/** Temporal's cap on the versions of one deployment, low enough for a test to reach. */
export const MAX_VERSIONS = 5;

const STAND_INS = fileURLToPath(new URL('crds', import.meta.url));

/** Stand-ins for other projects' kinds, or the YAML files of the folder that `SLIPWAY_TEST_CRDS` names. */
export async function thirdPartyCrds(): Promise<string> {
  const folder = process.env.SLIPWAY_TEST_CRDS || STAND_INS;
  const names = (await readdir(folder)).filter((name) => /\.ya?ml$/.test(name));
  const files = await Promise.all(names.map((name) => readFile(join(folder, name), 'utf8')));
  return files.join('\n---\n');
}

/** A stack with the third-party CRDs, and the built CLI's unless `options.crds` replaces those. */
export async function startTestStack(options: StackOptions = {}): Promise<Stack> {
  const crds = [options.crds ?? (await slipwayCrds()), await thirdPartyCrds()].join('\n---\n');
  const dynamicConfig = {
    'matching.maxVersionsInDeployment': MAX_VERSIONS,
    // Each refresh of each Draining version is a workflow task and an activity, and tests leave many of those.
    'matching.wv.VersionDrainageStatusRefreshInterval': '2s',
    'frontend.WorkflowPauseEnabled': true,
    ...options.temporal?.dynamicConfig,
  };
  return startStack({ ...options, crds, temporal: { ...options.temporal, dynamicConfig } });
}
