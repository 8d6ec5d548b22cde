import { once } from 'node:events';

/** Runs a service until the process is asked to end, which it may be while the service still starts. */
export async function serve(start: () => Promise<{ stop(): Promise<void> }>): Promise<never> {
  const asked = Promise.race([once(process, 'SIGTERM'), once(process, 'SIGINT')]).then(() => undefined);
  const service = await Promise.race([start(), asked]);
  await asked;
  await service?.stop();
  process.exit(0);
}
