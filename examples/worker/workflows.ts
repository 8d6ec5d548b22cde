import {
  allHandlersFinished,
  condition,
  defineSignal,
  defineUpdate,
  proxyActivities,
  setHandler,
} from '@temporalio/workflow';
import type * as activities from './activities.js';

const { readSettings } = proxyActivities<typeof activities>({ startToCloseTimeout: '10s' });
const { charge } = proxyActivities<typeof activities>({
  startToCloseTimeout: '10s',
  retry: { maximumAttempts: 2 },
});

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
