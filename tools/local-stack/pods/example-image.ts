import { appendFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { isolatedEnv, runOk, startProcess } from '../system/process.js';
import type { Environment } from './environment.js';

export interface Launch {
  /** Names the log file. */
  name: string;
  image: string;
  env: Environment;
  signal: AbortSignal;
  onReady: () => Promise<void>;
}

const TSX = pathToFileURL(createRequire(import.meta.url).resolve('tsx')).href;

function script(name: string): string[] {
  return ['--import', TSX, fileURLToPath(new URL(`../../../examples/worker/${name}`, import.meta.url))];
}

/** The SDK worker in `examples/worker`. As in a real image, its workflows are bundled once for all pods. */
export class ExampleImage {
  private readonly bundle: string;

  constructor(private readonly directory: string) {
    this.bundle = join(directory, 'example-workflows.js');
  }

  /** Comes before any pod: on busy cores it would take most of the time that a rollout is given. */
  async build(): Promise<void> {
    await runOk(process.execPath, [...script('bundle.ts'), this.bundle], {
      env: isolatedEnv(this.directory),
    });
  }

  async run({ name, env, signal, onReady }: Launch): Promise<void> {
    const { directory, bundle } = this;
    const worker = startProcess(process.execPath, script('main.ts'), {
      name,
      env: isolatedEnv(directory, { WORKFLOW_BUNDLE: bundle, ...env }),
      onOutput: (text) => appendFileSync(join(directory, `pod-${name}.log`), text),
    });
    const stop = (): void => void worker.stop(3000);
    signal.addEventListener('abort', stop);
    try {
      await worker.waitUntil(() => worker.output().includes('Polling task queue'));
      await onReady();
      await worker.exit;
      if (!signal.aborted) throw new Error(`The worker ended: ${worker.tail(5)}`);
    } finally {
      signal.removeEventListener('abort', stop);
      await worker.kill();
    }
  }
}
