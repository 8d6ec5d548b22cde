import {
  allHandlersFinished,
  condition,
  defineQuery,
  defineSignal,
  defineUpdate,
  proxyActivities,
  setHandler,
  sleep,
} from '@temporalio/workflow';
import type * as activities from './activities.js';

const { readSettings } = proxyActivities<typeof activities>({ startToCloseTimeout: '10s' });
const { charge } = proxyActivities<typeof activities>({
  startToCloseTimeout: '10s',
  retry: { maximumAttempts: 2 },
});
const { compileStatement } = proxyActivities<typeof activities>({ startToCloseTimeout: '1h' });

const finishSignal = defineSignal('finish');
const settingsUpdate = defineUpdate<activities.Settings>('settings');

/** Stands for long-running work: it keeps its build Draining until it is signalled `finish`. */
export async function park(): Promise<activities.Settings> {
  let finished = false;
  setHandler(finishSignal, () => {
    finished = true;
  });
  setHandler(settingsUpdate, () => readSettings());
  await condition(() => finished && allHandlersFinished());
  return readSettings();
}

/** Shows which build takes new work, and with what configuration. */
export function settings(): Promise<activities.Settings> {
  return readSettings();
}

export function order(): Promise<void> {
  return charge();
}

/** Waits nearly all the time, so its build can sleep. Both signals take a number of seconds. */
export async function subscription(): Promise<void> {
  let charges = 0;
  setHandler(defineQuery<number>('charges'), () => charges);
  setHandler(defineSignal<[number]>('statement'), (seconds) => compileStatement(seconds));
  setHandler(defineSignal<[number]>('renewIn'), async (seconds) => {
    if (seconds > 0) await sleep(seconds * 1000);
    await charge();
    charges++;
  });
  await condition(() => false);
}
