// The entry of `npm start`, `npm test` and the like. It is plain JavaScript with no dependencies, since on a
// fresh clone it is what installs them.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const VITEST = ['node_modules/vitest/vitest.mjs', 'run'];
const TASKS = {
  demo: ['--import', 'tsx', 'tools/demo/main.ts'],
  bench: ['--import', 'tsx', 'bench/main.ts'],
  test: [...VITEST, '--project', 'unit', '--project', 'integration'],
  faults: [...VITEST, '--project', 'faults'],
  soak: [...VITEST, '--project', 'faults', '--project', 'soak-*'],
  browser: [...VITEST, '--project', 'browser'],
};

async function run(command, args) {
  const child = spawn(command, args, { stdio: 'inherit' });
  // The child cleans up after itself, and this process outlives it so that the prompt returns after that.
  const forward = (signal) => child.kill(signal);
  process.on('SIGINT', forward).on('SIGTERM', forward);
  const [code] = await once(child, 'exit');
  process.off('SIGINT', forward).off('SIGTERM', forward);
  if (code !== 0) process.exit(code ?? 1);
}

const modifiedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const [task, ...args] = process.argv.slice(2);
if (modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json')) {
  await run('npm', ['ci', '--include=dev']);
}
await run('npm', ['run', '--silent', 'build']);
await run(process.execPath, [...TASKS[task], ...args]);
