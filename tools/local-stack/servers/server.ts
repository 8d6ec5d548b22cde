import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { binary, type BinaryName } from '../system/binaries.js';
import { isolatedEnv, startProcess, type ManagedProcess, type ProcessOptions } from '../system/process.js';

/** A server that keeps its port and its data across restarts. */
export interface Server {
  /** Resolves once it serves requests. Does nothing if it runs already. */
  start: () => Promise<void>;
  stop: () => Promise<void>;
  kill: () => Promise<void>;
  restart: () => Promise<void>;
  signal: (signal: NodeJS.Signals) => void;
  pid: () => number | undefined;
  logFile: string;
}

export interface ServerDefinition extends ProcessOptions {
  args: string[];
  /** Throws or returns `false` until the server is ready. */
  ready: () => unknown;
  onLogLine?: (line: string) => void;
}

// kube-apiserver would wait a minute for open watches to end.
const STOP_GRACE_MS = 3000;

// Cores are scarcer than memory where all these servers share one machine.
const GO_ENV = { GOGC: '300' };

export function defineServer(name: BinaryName, directory: string, definition: ServerDefinition): Server {
  const { args, ready, env, onLogLine, ...options } = definition;
  const logFile = join(directory, `${name}.log`);
  let child: ManagedProcess | undefined;
  const log = new PassThrough({ encoding: 'utf8' }).on('data', (text: string) =>
    appendFileSync(logFile, text),
  );
  if (onLogLine) createInterface({ input: log }).on('line', onLogLine);

  async function start(): Promise<void> {
    const command = await binary(name);
    if (!child?.running()) {
      child = startProcess(command, args, {
        ...options,
        cwd: directory,
        env: isolatedEnv(directory, { ...GO_ENV, ...env }),
        onOutput: (text) => log.write(text),
      });
    }
    await child.waitUntil(ready);
  }

  async function stop(): Promise<void> {
    await child?.stop(STOP_GRACE_MS);
  }

  async function kill(): Promise<void> {
    await child?.kill();
  }

  return {
    start,
    stop,
    kill,
    restart: () => stop().then(start),
    signal: (signal) => child?.signal(signal),
    pid: () => (child?.running() ? child.pid : undefined),
    logFile,
  };
}
