import { spawn } from 'node:child_process';
import { basename } from 'node:path';
import { eventually } from './eventually.js';
import { killOnExit } from './reaper.js';

const KEPT_CHARACTERS = 4_000_000;

export interface ProcessOptions {
  name?: string;
  /** The whole environment; see `isolatedEnv`. */
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  uid?: number;
  gid?: number;
  stdin?: string;
  stopSignal?: NodeJS.Signals;
  killSignal?: NodeJS.Signals;
  onOutput?: (text: string, stream: 'stdout' | 'stderr') => void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface RunResult extends Exit {
  stdout: string;
  stderr: string;
}

export interface ManagedProcess {
  name: string;
  pid: number | undefined;
  exit: Promise<Exit>;
  running: () => boolean;
  /** Standard output and error, interleaved. */
  output: () => string;
  tail: (lines?: number) => string;
  signal: (signal: NodeJS.Signals) => void;
  /** Asks the process to end, and kills it after `graceMs`. */
  stop: (graceMs?: number) => Promise<Exit>;
  kill: () => Promise<Exit>;
  /** Like `eventually`, but fails at once if the process ends, and shows its last output. */
  waitUntil: (check: () => unknown, timeoutMs?: number) => Promise<void>;
}

/** An environment through which a child cannot find the user's kubeconfig, databases or Temporal profile. */
export function isolatedEnv(home: string, extra: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const { PATH, TMPDIR, NODE_V8_COVERAGE } = process.env;
  return { PATH, TMPDIR, NODE_V8_COVERAGE, HOME: home, ...extra };
}

/** Starts a process in a group of its own, which ends when this process does, however that happens. */
export function startProcess(command: string, args: string[], options: ProcessOptions = {}): ManagedProcess {
  const { name = basename(command), stopSignal = 'SIGTERM', killSignal = 'SIGKILL' } = options;
  const { env, cwd, uid, gid } = options;
  const child = spawn(command, args, { env, cwd, uid, gid, detached: true });
  const { pid } = child;
  const ended = new AbortController();
  let output = '';

  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => {
      output += text;
      if (output.length > 2 * KEPT_CHARACTERS) output = output.slice(-KEPT_CHARACTERS);
      options.onOutput?.(text, stream);
    });
  }
  // A process may end without reading its input.
  child.stdin.on('error', () => {}).end(options.stdin);
  child.on('error', (error) => (output += `${error.message}\n`));
  if (pid !== undefined) child.once('exit', killOnExit(pid, killSignal));

  const exit = new Promise<Exit>((resolve) => {
    child.once('close', (code, signal) => {
      ended.abort(new Error(`${name} ended with ${signal ?? `exit code ${code}`}`));
      resolve({ code, signal });
    });
  });

  const running = (): boolean => pid !== undefined && child.exitCode === null && child.signalCode === null;
  const tail = (lines = 40): string => output.trimEnd().split('\n').slice(-lines).join('\n');

  function kill(): Promise<Exit> {
    if (pid !== undefined && running()) process.kill(-pid, killSignal);
    child.kill('SIGCONT');
    return exit;
  }

  function stop(graceMs = 10_000): Promise<Exit> {
    child.kill(stopSignal);
    child.kill('SIGCONT');
    const timer = setTimeout(() => void kill(), graceMs);
    return exit.finally(() => clearTimeout(timer));
  }

  async function waitUntil(check: () => unknown, timeoutMs?: number): Promise<void> {
    try {
      await eventually(check, { what: name, timeoutMs, signal: ended.signal });
    } catch (error) {
      throw new Error(`${(error as Error).message}\n${tail()}`, { cause: error });
    }
  }

  const signal = (sent: NodeJS.Signals): void => void child.kill(sent);
  return { name, pid, exit, running, output: () => output, tail, signal, stop, kill, waitUntil };
}

/** Runs a command to its end. A non-zero exit is a result, not an error. */
export async function run(command: string, args: string[], options: ProcessOptions = {}): Promise<RunResult> {
  const captured = { stdout: '', stderr: '' };
  const child = startProcess(command, args, {
    ...options,
    onOutput(text, stream) {
      captured[stream] += text;
      options.onOutput?.(text, stream);
    },
  });
  const exit = await child.exit;
  if (child.pid === undefined) throw new Error(`Cannot run ${command}: ${child.tail()}`);
  return { ...exit, ...captured };
}

/** Runs a command that must succeed, and gives its standard output. */
export async function runOk(command: string, args: string[], options: ProcessOptions = {}): Promise<string> {
  const { code, signal, stdout, stderr } = await run(command, args, options);
  if (code === 0) return stdout;
  const line = [basename(command), ...args].join(' ');
  throw new Error(`${line} ended with ${signal ?? `exit code ${code}`}: ${(stderr || stdout).trim()}`);
}
