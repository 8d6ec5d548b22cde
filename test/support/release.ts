import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runOk } from '../../tools/local-stack/index.js';

const ROOT = fileURLToPath(new URL('../../', import.meta.url));
// From here a release finds the working tree's packages.
const CACHE = join(ROOT, 'node_modules/.cache/slipway-releases');

/** Builds the services of an earlier commit, once, and gives the path of its `slipway` command. */
export async function buildRelease(commit: string): Promise<string> {
  const folder = join(CACHE, commit);
  if (!existsSync(folder)) {
    await mkdir(CACHE, { recursive: true });
    const scratch = await mkdtemp(`${folder}-`);
    const archive = join(scratch, 'source.tar');
    await runOk('git', ['-C', ROOT, 'archive', '--output', archive, commit]).catch((cause: unknown) => {
      throw new Error(`Cannot read commit ${commit}. In a shallow clone, run "git fetch --unshallow".`, {
        cause,
      });
    });
    await runOk('tar', ['-xf', archive, '-C', scratch]);
    const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
    await runOk(process.execPath, [tsc, '-p', join(scratch, 'tsconfig.build.json'), '--noCheck']);
    await rename(scratch, folder);
  }
  return join(folder, 'dist/apps/cli/src/main.js');
}
