import { expect, test } from 'vitest';
import { eventually, scenario } from '../support/index.js';
import { copyWritten, openRecorder, statusChanged, workerObserved } from '../support/recorded-history.js';
import { launchBrowser, screenshot } from './browser.js';
import { MARKUP, minutesAgo, recordExampleFleet, V1, V2, V3 } from './example-fleet.js';

const s = await scenario();
const record = await openRecorder(s);
const [api, open] = await Promise.all([s.startApi(), launchBrowser()]);
const ORDERS = `${api.url}/#/workers/shop/orders`;

test('an empty fleet says so, and fills as workers come', async () => {
  const page = await open(api.url);
  await page.getByText('No workers yet').waitFor();
  await page.getByRole('status').getByText('Live').waitFor();
  await recordExampleFleet(record, 'shop');
  await page.getByRole('row', { name: /refunds.*WaitingForConfig.*1 failed/ }).waitFor();
  await page.getByRole('row', { name: /orders.*Ready.*Current.*Draining.*3 of 3/ }).waitFor();
  await screenshot(page, 'fleet');
  await page.getByLabel('Find a worker').fill('nothing');
  await page.getByText('No worker matches').waitFor();
});

test.for(['light', 'dark'] as const)('a worker has a lane for each build, in %s', async (colorScheme) => {
  const page = await open(ORDERS, { colorScheme, viewport: { width: 1280, height: 1080 } });
  const lane = page.getByRole('group', { name: `Build ${V2}` });
  await lane.waitFor();
  expect(await lane.locator('.stretch').allTextContents()).toEqual([
    'Inactive',
    'Ramping',
    'Current',
    'Draining',
  ]);
  expect(await lane.getByRole('link').allTextContents()).toEqual(['+1', '+1', '−2', '+1']);
  const background = await page.evaluate('getComputedStyle(document.body).backgroundColor');
  expect(background).toBe(colorScheme === 'dark' ? 'rgb(14, 19, 25)' : 'rgb(244, 246, 248)');
  await page.getByRole('region', { name: 'Audit' }).getByRole('table').waitFor();
  await screenshot(page, `worker-${colorScheme}`, false);
});

test('the keyboard leads from the fleet to a write, its cause and its diff, and the link keeps all that', async () => {
  const page = await open(api.url);
  async function tabTo(name: RegExp): Promise<void> {
    const target = page.getByRole('link', { name }).first();
    await target.waitFor();
    await eventually(
      async () => {
        await page.keyboard.press('Tab');
        return target.evaluate((element) => element.matches(':focus'));
      },
      { intervalMs: 0 },
    );
    await page.keyboard.press('Enter');
  }
  await tabTo(/^orders$/);
  await tabTo(/apply HorizontalPodAutoscaler orders-one-pod/);
  await page.getByText('spec.maxReplicas').waitFor();

  const shared = await open(page.url());
  await shared.getByText('spec.maxReplicas').waitFor();
  await shared
    .getByText(/Caused by \w+/)
    .locator('strong')
    .waitFor();
  await screenshot(shared, 'entry');
});

test('an unknown actor is shown as unknown', async () => {
  const actor = { source: 'kubernetes', name: null } as const;
  await record('who/anon', workerObserved(), copyWritten('anon', 'budget', 'v1', { actor }));
  const page = await open(`${api.url}/#/workers/who/anon`);
  expect(await page.locator('td.who').innerText()).toMatch(/^unknown\s+kubernetes$/);
});

test('a past moment can be typed, slid to and left', async () => {
  const page = await open(ORDERS);
  const builds = () =>
    page.getByRole('region', { name: 'Templates by build' }).locator('thead code').allTextContents();
  await page.getByLabel('View as at').fill(minutesAgo(240).slice(0, 16));
  await eventually(async () => expect(await builds()).toEqual([V2, V1]));
  await screenshot(page, 'past');
  await page.getByRole('slider').press('Home');
  await eventually(async () => expect(await builds()).toEqual([V1]));
  await page.getByRole('link', { name: 'Back to now' }).click();
  await eventually(async () => expect(await builds()).toEqual([V3, V2, V1]));
});

test('the audit is filtered, and a wrong filter is explained', async () => {
  const page = await open(`${api.url}/#/audit`);
  await page.getByRole('link', { name: 'shop/orders' }).first().waitFor();
  await screenshot(page, 'audit', false);
  await page.getByLabel('Outcome').selectOption('failed');
  await eventually(async () => expect(await page.locator('tbody tr').count()).toBe(1));
  await page.getByLabel('Since').fill('soon');
  await page.getByLabel('Since').press('Enter');
  await page.getByRole('alert').getByText('since: must be a time').waitFor();
});

test('text from manifests stays text', async () => {
  const page = await open(`${api.url}/#/workers/billing/refunds`, { viewport: { width: 420, height: 800 } });
  await page.getByRole('button', { expanded: false }).click();
  await page.locator('del').waitFor();
  expect(await page.getByText(MARKUP).count()).toBeGreaterThanOrEqual(5);
  expect(await page.locator('main img, main b').count()).toBe(0);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(420);
  await screenshot(page, 'narrow');
});

test('an unknown worker is an error that clears by itself', async () => {
  const page = await open(`${api.url}/#/workers/shop/late`);
  await page.getByRole('alert').getByText('no record').waitFor();
  await record('shop/late', workerObserved(), statusChanged('v1', null, 'Current'));
  await page.getByRole('group', { name: 'Build v1' }).waitFor();
});

test('/docs shows the routes', async () => {
  const page = await open(`${api.url}/docs`);
  await page.getByRole('heading', { name: 'GET /v1/audit' }).waitFor();
  await screenshot(page, 'docs', false);
});

test('a page outlives a restart of the API, and asks for a token when one is needed', async () => {
  const page = await open(api.url);
  await page.getByRole('status').getByText('Live').waitFor();
  await api.stop();
  await page.getByRole('status').getByText('Connecting').waitFor();
  await s.startApi(['--listen', new URL(api.url).host, '--auth', 'kubernetes']);

  async function signIn(token: string): Promise<void> {
    await page.getByLabel('Token').fill(token);
    await page.getByLabel('Token').press('Enter');
  }
  await signIn('wrong');
  await page.getByRole('alert').getByText('does not accept').waitFor();
  await screenshot(page, 'sign-in');
  await signIn(s.stack.cluster.tokens.admin);
  await page.getByRole('link', { name: 'orders' }).waitFor();
  await page.reload();
  await page.getByRole('button', { name: 'Sign out' }).click();

  await signIn(s.stack.cluster.tokens.bob);
  await page.getByText('No workers yet').waitFor();
  await page.goto(ORDERS);
  await page.getByRole('alert').getByText('You may not').waitFor();
});
