import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { findOnPath, installPackage, packageDirectory, type CondaPackage, type Log } from './conda.js';
import { isolatedEnv, runOk } from './process.js';
import { unprivilegedUser } from './user.js';

interface Requirement {
  conda: CondaPackage;
  /** The oldest `major.minor` that is taken from PATH. */
  minimum: string;
  versionArgs: string[];
}

function needs(minimum: string, name: string, version: string, versionArgs = ['--version']): Requirement {
  return { minimum, conda: { name, version }, versionArgs };
}

const REQUIREMENTS = {
  postgres: needs('15.0', 'postgresql', '17.10'),
  'redis-server': needs('6.2', 'redis-server', '7.2.11'),
  etcd: needs('3.4', 'etcd', '3.4.16'),
  'kube-apiserver': needs('1.32', 'kubernetes-server', '1.34.3'),
  'kube-controller-manager': needs('1.32', 'kubernetes-server', '1.34.3'),
  kubectl: needs('1.33', 'kubernetes-client', '1.34.3', ['version', '--client']),
  temporal: needs('1.7', 'temporalio-cli', '1.7.0'),
  prometheus: needs('2.34', 'prometheus', '2.34.0'),
  helm: needs('3.14', 'kubernetes-helm', '3.19.0', ['version', '--short']),
  'docker-compose': needs('2.26', 'docker-compose', '2.40.1', ['version']),
} satisfies Record<string, Requirement>;

export type BinaryName = keyof typeof REQUIREMENTS;

/** Its message is written for the user, and needs no stack trace. */
export class MissingBinaryError extends Error {}

export const logToStderr: Log = (line) => void process.stderr.write(`${line}\n`);

const located = new Map<BinaryName, Promise<string>>();

/** The path of a program: from PATH if that one fits, else from the cache, which is filled on first use. */
export function binary(name: BinaryName, log: Log = logToStderr): Promise<string> {
  const path = located.get(name) ?? locate(name, log);
  located.set(name, path);
  return path;
}

/** `initdb`, `psql` and `pg_dump` must match the server, so they are taken from beside it. */
export async function postgresTool(name: string): Promise<string> {
  return join(dirname(await realpath(await binary('postgres'))), name);
}

async function locate(name: BinaryName, log: Log): Promise<string> {
  const { conda, minimum } = REQUIREMENTS[name];
  const onPath = findOnPath(name);
  if (onPath && (await fits(name, onPath))) return onPath;

  const cached = join(packageDirectory(conda), 'bin', name);
  try {
    if (!existsSync(cached)) await installPackage(conda, log);
  } catch (error) {
    const lines = [
      `The local stack needs ${name} ${minimum} or newer${onPath ? `; ${onPath} does not fit` : ''}.`,
      (error as Error).message,
      `Or put ${name} on PATH yourself. Every package exists for Linux on x86-64, so a container or VM also works.`,
    ];
    throw new MissingBinaryError(lines.join('\n'));
  }
  return cached;
}

async function fits(name: BinaryName, path: string): Promise<boolean> {
  const { minimum, versionArgs } = REQUIREMENTS[name];
  const user = name === 'postgres' ? await unprivilegedUser() : undefined;
  const options = { env: isolatedEnv('/nonexistent'), cwd: '/', ...user };
  const output = await runOk(path, versionArgs, options).catch(() => '');
  const version = /\d+\.\d+/.exec(output)?.[0];
  return version !== undefined && version.localeCompare(minimum, 'en', { numeric: true }) >= 0;
}
