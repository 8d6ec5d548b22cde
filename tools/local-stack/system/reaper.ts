import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/**
 * No handler runs after a SIGKILL, so the clean-up lives in a shell that outlives this process.
 * It is sent the whole clean-up command on every change, and runs the last one when its input closes.
 */
const REAPER = 'while IFS= read -r line; do last=$line; done; eval "$last"';

const groups = new Map<number, NodeJS.Signals>();
const directories = new Set<string>();
let reaperInput: Socket | undefined;

/** Sends `signal` to the process group if this process ends first. Returns the way to call that off. */
export function killOnExit(groupId: number, signal: NodeJS.Signals): () => void {
  groups.set(groupId, signal);
  publish();
  return () => {
    groups.delete(groupId);
    publish();
  };
}

export function removeOnExit(directory: string): () => void {
  directories.add(directory);
  publish();
  return () => {
    directories.delete(directory);
    publish();
  };
}

function publish(): void {
  reaperInput ??= startReaper();
  const commands = [...groups].map(([id, signal]) => `kill -s ${signal.slice('SIG'.length)} -- -${id}`);
  // A group that a test has paused acts on its signal only once it runs again.
  for (const [id, signal] of groups) if (signal !== 'SIGKILL') commands.push(`kill -s CONT -- -${id}`);
  if (directories.size > 0) {
    const remove = `rm -rf ${[...directories].map(quote).join(' ')}`;
    // A dying server may still add a file during the first attempt.
    commands.push(`${remove} || { sleep 1; ${remove}; }`);
  }
  reaperInput.write(`${commands.join('; ')}\n`);
}

function startReaper(): Socket {
  const reaper = spawn('/bin/sh', ['-c', REAPER], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  reaper.unref();
  return (reaper.stdin as Socket).unref();
}

function quote(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}
