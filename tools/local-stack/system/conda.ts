import { accessSync, constants, existsSync } from 'node:fs';
import { chmod, mkdir, mkdtemp, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { run } from './process.js';
import { removeOnExit } from './reaper.js';
import { isRoot } from './user.js';

export interface CondaPackage {
  name: string;
  version: string;
}

export type Log = (line: string) => void;

const INSTALLERS = ['micromamba', 'mamba', 'conda'];
const PROGRESS_INTERVAL_MS = 10_000;

export function findOnPath(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter(Boolean)
    .map((directory) => join(directory, name))
    .find(isExecutable);
}

export function packageDirectory({ name, version }: CondaPackage): string {
  return join(cacheDirectory(), `${name}-${version}`);
}

/** Throws an error whose message says, in a sentence, why the package cannot be had. */
export async function installPackage(wanted: CondaPackage, log: Log): Promise<void> {
  const installer = INSTALLERS.map(findOnPath).find(Boolean);
  if (!installer) throw new Error('Install micromamba, mamba or conda, and it will be fetched for you.');

  const target = packageDirectory(wanted);
  const spec = `${wanted.name}=${wanted.version}`;
  await mkdir(cacheDirectory(), { recursive: true });
  // A conda prefix cannot be moved, so a finished install is published by a link. That also keeps
  // an interrupted or concurrent install from being taken for a finished one.
  const attempt = await mkdtemp(`${target}.`);
  const keep = removeOnExit(attempt);
  await chmod(attempt, 0o755);
  const prefix = join(attempt, 'prefix');

  log(`Installing ${spec} from conda-forge into ${cacheDirectory()} (once)`);
  const started = Date.now();
  const elapsed = (): string => `${Math.round((Date.now() - started) / 1000)} s`;
  const progress = setInterval(() => log(`  still installing ${spec}, ${elapsed()}`), PROGRESS_INTERVAL_MS);
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge'];
  const env = { MAMBA_ROOT_PREFIX: join(cacheDirectory(), 'mamba'), ...process.env };
  const result = await run(installer, [...args, spec], { env }).finally(() => clearInterval(progress));
  if (result.code !== 0) {
    const cause = (result.stderr || result.stdout).trim().split('\n').slice(-4).join('\n');
    throw new Error(`conda-forge did not supply ${spec} for ${process.platform}-${process.arch}:\n${cause}`);
  }

  keep();
  try {
    await symlink(prefix, target);
  } catch (error) {
    if (!existsSync(target)) throw error;
    await rm(attempt, { recursive: true });
  }
  log(`  installed ${spec} in ${elapsed()}`);
}

function cacheDirectory(): string {
  const { SLIPWAY_STACK_CACHE, XDG_CACHE_HOME } = process.env;
  if (SLIPWAY_STACK_CACHE) return SLIPWAY_STACK_CACHE;
  // Under root, Postgres runs as `nobody`, who cannot enter root's home.
  return join(isRoot ? '/var/cache' : XDG_CACHE_HOME || join(homedir(), '.cache'), 'slipway-stack');
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
