import { expect, test } from 'vitest';
import { eventually, scenario } from '../support/index.js';
import { playNightRollout } from '../support/night-rollout.js';
import { launchBrowser, screenshot } from './browser.js';

const s = await scenario();
const [{ api, v1, v2, before }, open] = await Promise.all([playNightRollout(s), launchBrowser()]);
const ORDERS = `${api.url}/#/workers/${s.namespace}/orders`;

test('what was running at that time?', async () => {
  const page = await open(`${ORDERS}?at=${before}`);
  const grid = page.getByRole('region', { name: 'Templates by build' });
  await grid.getByRole('columnheader', { name: `${v1} Current` }).waitFor();
  await grid.getByRole('row', { name: /^budget.*applied/ }).waitFor();
  expect(await grid.textContent()).not.toContain(v2);
});

test('why does this build have no budget?', async () => {
  const page = await open(ORDERS);
  await page
    .getByRole('cell', { name: `no copy Build ${v1} is Draining, and budget selects only Current.` })
    .waitFor();
});

test('who removed that autoscaler?', async () => {
  const page = await open(ORDERS);
  await page.getByRole('link', { name: /delete HorizontalPodAutoscaler/ }).click();
  await page.getByRole('row', { name: /delete HorizontalPodAutoscaler.*night-shift/ }).waitFor();
  await page.getByText(/Caused by VersionStatusChanged.*Current -> Draining/).waitFor();
});

test('what will happen when this version drains?', async () => {
  const page = await open(ORDERS);
  await page.getByLabel('If build').selectOption(v2);
  const rows = page.getByRole('region', { name: 'What would happen' }).locator('tbody tr');
  await eventually(async () =>
    expect((await rows.allInnerTexts()).map((text) => text.split(/\s+/, 2).join(' ')).sort()).toEqual([
      'apply one-pod',
      'delete budget',
      'delete scaler',
    ]),
  );
  await screenshot(page, 'questions');
});
