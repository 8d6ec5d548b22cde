import { once } from 'node:events';

interface Service {
  failure: Promise<never>;
  stop(): Promise<void>;
}

/** Runs a service until it fails or the process is asked to end. */
export async function serve(start: () => Promise<Service>): Promise<never> {
  const asked = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]).then(() => undefined);
  const service = await Promise.race([start(), asked]);
  try {
    await Promise.race([service?.failure, asked]);
  } finally {
    await service?.stop();
  }
  process.exit(0);
}
