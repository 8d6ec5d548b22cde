import { describe, expect, test } from 'vitest';
import { eventually, scenario, untilPinned } from './support/index.js';
import { budget, config, ordersTemplate, playNightRollout } from './support/night-rollout.js';

const s = await scenario();
const { api, path, v1, v2, before, promote, settled } = await playNightRollout(s);

const slipway = async (line: string): Promise<string> =>
  (await s.runCli([...line.split(' '), '--server', api.url])).stdout;

const plan = async (body: object): Promise<any> =>
  (
    await api.request(`${path}/plan`, {
      method: 'POST',
      body: JSON.stringify(body),
      headers: { 'content-type': 'application/json' },
    })
  ).body;

const steps = (items: any[]): string[] => items.map((i) => `${i.action} ${i.template} ${i.buildID}`);

/** Makes a change, and waits until the controller's writes to copies are those of the plan. */
async function expectToHappen(planned: any[], change: () => Promise<unknown>): Promise<void> {
  const [last] = (await api.get<any>('/v1/audit?order=desc&limit=1')).items;
  await change();
  const writes = (items: any[]) => items.map((i) => JSON.stringify([i.action, i.resource, i.buildID])).sort();
  await eventually(async () => {
    const { items } = await api.get<any>(`/v1/audit?cursor=${last.id}&outcome=succeeded`);
    expect(writes(items.filter((entry: any) => entry.template))).toEqual(writes(planned));
  });
}

test('what was running at that time?', async () => {
  expect((await api.get<any>(`${path}?at=${before}`)).versions).toMatchObject([
    {
      buildID: v1,
      status: 'Current',
      resources: [{ template: 'budget' }, { template: 'config' }, { template: 'scaler' }],
    },
  ]);
  const printed = await slipway(`status orders --at ${before}`);
  expect(printed).toMatch(new RegExp(`${v1} +Current`));
  expect(printed).not.toContain(v2);
});

test('why does this build have no budget?', async () => {
  const reason = `Build ${v1} is Draining, and budget selects only Current.`;
  expect((await api.get<any>(`${path}/explain`)).items).toContainEqual(
    expect.objectContaining({ template: 'budget', buildID: v1, applies: false, reason }),
  );
  expect(await slipway(`explain orders --build-id ${v1} --template budget`)).toContain(reason);
});

test('who removed that autoscaler?', async () => {
  const { items } = await api.get<any>('/v1/audit?kind=HorizontalPodAutoscaler&action=delete');
  expect(items).toMatchObject([
    { buildID: v1, template: 'scaler', actor: { source: 'temporal', name: 'night-shift' } },
  ]);
  expect((await api.get<any>(`${path}/history?id=${items[0].causeEventId}`)).items).toMatchObject([
    { type: 'VersionStatusChanged', data: { from: 'Current', to: 'Draining' } },
  ]);
  expect(await slipway('audit orders --kind HorizontalPodAutoscaler --action delete')).toMatch(
    /delete +HorizontalPodAutoscaler\/orders-scaler-v1.* night-shift \(temporal\)/,
  );
});

test('what will happen when this version drains?', async () => {
  const { items } = await plan({ statuses: { [v2]: 'Draining' } });
  expect(steps(items).slice(0, 2).sort()).toEqual([`delete budget ${v2}`, `delete scaler ${v2}`]);
  expect(steps(items).slice(2)).toEqual([`apply one-pod ${v2}`]);
  expect(await slipway(`plan orders --status ${v2}=Draining`)).toMatch(
    /delete.*\ndelete.*\napply +\S+ +one-pod/,
  );
});

describe('a plan', () => {
  test('is empty for what is already so', async () => {
    const same = {
      templates: [budget({ minAvailable: 1 }), config({ LEVEL: 'info' })],
      statuses: { [v2]: 'Current' },
    };
    expect(await plan(same)).toMatchObject({ items: [], notes: [] });
  });

  test('says when config would roll a new build, and when it would change in place', async () => {
    expect(await plan({ templates: [config({ LEVEL: 'debug' })] })).toMatchObject({
      items: [],
      notes: [expect.stringContaining('new build')],
    });
    const diff = [{ path: 'data.LEVEL', from: 'info', to: 'debug' }];
    const inPlace = await plan({ templates: [config({ LEVEL: 'debug' }, { updatePolicy: 'InPlace' })] });
    expect(inPlace.items).toMatchObject([
      { buildID: v1, diff },
      { buildID: v2, diff },
    ]);
  });

  test('holds a template whose values are missing', async () => {
    expect(
      await plan({ templates: [config({}, { valuesFrom: [{ configMapRef: { name: 'absent' } }] })] }),
    ).toMatchObject({
      items: [],
      notes: [expect.stringContaining('ValuesNotFound')],
    });
  });

  test.each([
    [{ templates: [budget({}, ['Sleeping'])] }, 'templates[0].spec.versionStatuses[0]'],
    [
      { templates: [ordersTemplate('a', { template: { apiVersion: 'v1', kind: 'Pod' } })] },
      'templates[0].spec.template.kind',
    ],
    [{ templates: [config({}, { workerDeploymentRef: { name: 'other' } })] }, 'workerDeploymentRef.name'],
    [{ templates: [budget({}), budget({})] }, 'templates[1].metadata.name'],
    [{ statuses: { v9: 'Current' } }, 'statuses.v9'],
    [{ status: {} }, 'status'],
  ])('names the field at fault: %#', async (body, field) => {
    expect(await plan(body)).toMatchObject({ status: 400, detail: expect.stringContaining(`${field}: `) });
  });

  test('for a template is what the controller then does', async () => {
    const edited = budget({ maxUnavailable: 1 }, ['Current', 'Draining']);
    const { items } = await plan({ templates: [edited] });
    expect(steps(items)).toEqual([`apply budget ${v1}`, `apply budget ${v2}`]);
    expect(items[1].diff).toEqual([
      { path: 'spec.maxUnavailable', from: null, to: 1 },
      { path: 'spec.minAvailable', from: 1, to: null },
    ]);
    await expectToHappen(items, () => s.kube.apply(edited));
    await settled(v1, 'Draining', ['budget', 'config', 'one-pod']);
  });

  test('for a rollback is what the controller then does', async () => {
    const parked = await s.temporal.workflow.start('park', {
      taskQueue: `${s.namespace}/orders`,
      workflowId: 'on-v2',
    });
    await untilPinned(parked);
    const { items } = await plan({ statuses: { [v1]: 'Current', [v2]: 'Draining' } });
    expect(items).toHaveLength(4);
    await expectToHappen(items, () => promote(v1));
  });
});
