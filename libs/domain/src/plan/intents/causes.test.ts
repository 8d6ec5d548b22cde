import { expect, test } from 'vitest';
import { afterRollout, BUDGET, Given, HPA } from '../../testing/given.js';

const ALL_AT_ONCE = { rollout: { strategy: 'AllAtOnce' } };

/** The intents since the last call, each with the type of its cause and its actor. */
function audit(given: Given) {
  let seen = given.log.length;
  return () => {
    given.settle();
    const events = given.log.slice(seen);
    seen = given.log.length;
    return events.flatMap(({ type, data, actor }: any) => {
      if (type !== 'ActionIntended') return [];
      const cause = given.log.find(({ version }) => version === data.cause)?.type;
      return `${data.operation.type} ${data.resource.kind}: ${cause} by ${actor.name ?? 'unknown'} (${actor.source})`;
    });
  };
}

function serving(spec: any = ALL_AT_ONCE) {
  const given = new Given();
  given.template('budget', BUDGET, ['Current']);
  const a = given.deploy('a', spec);
  given.temporal({ [a]: 'Current' });
  given.settle();
  return { given, a, next: audit(given) };
}

const lastDiff = (given: Given) =>
  (given.log.findLast(({ type }) => type === 'ActionIntended') as any).data.diff;

test("a rollout's writes are put down to the apply that began it, whatever is edited meanwhile", () => {
  const { given, a, next } = serving();
  given.apply('b', ALL_AT_ONCE, 'argocd');
  expect(next()).toEqual(['apply Deployment: TargetChanged by argocd (kubernetes)']);
  const b = given.state.target!;

  given.apply('b', { ...ALL_AT_ONCE, sunset: { deleteDelay: '9h' } }, 'kubectl-patch');
  given.temporal({ [a]: 'Current', [b]: 'Inactive' });
  expect(next()).toEqual(['setCurrent WorkerDeployment: TargetChanged by argocd (kubernetes)']);

  given.temporal({ [a]: 'Draining', [b]: 'Current' });
  Object.assign(given.described!, { lastModifier: 'slipway' });
  expect(next()).toEqual([
    'delete PodDisruptionBudget: VersionStatusChanged by argocd (kubernetes)',
    'apply PodDisruptionBudget: VersionStatusChanged by argocd (kubernetes)',
  ]);
  expect(given.log.findLast(({ type }) => type === 'RoutingChanged')!.actor).toEqual({
    source: 'slipway',
    name: null,
  });
});

test('a promotion is put down to the edit that ended Manual, and its repair to whoever undid it', () => {
  const { given, a, next } = serving({});
  const b = given.deploy('b');
  given.temporal({ [a]: 'Current', [b]: 'Inactive' });
  next();
  given.apply('b', ALL_AT_ONCE, 'kubectl-edit');
  expect(next()).toEqual(['setCurrent WorkerDeployment: WorkerObserved by kubectl-edit (kubernetes)']);

  given.temporal({ [a]: 'Draining', [b]: 'Current' });
  next();
  given.temporal({ [a]: 'Current', [b]: 'Draining' });
  expect(next()).toContain('setCurrent WorkerDeployment: RoutingChanged by operator (temporal)');
});

test('a restored Deployment is put down to its deletion, by someone unknown', () => {
  const { given, next } = serving();
  given.apply('a', { ...ALL_AT_ONCE, sunset: { deleteDelay: '9h' } }, 'kubectl-patch');
  next();
  given.objects = given.objects.filter(({ kind }) => kind !== 'Deployment');
  expect(next()).toEqual(['apply Deployment: DriftDetected by unknown (kubernetes)']);
});

test('a scale is put down to the edit of the worker or of the Deployment that called for it', () => {
  const { given, a, next } = serving({ ...ALL_AT_ONCE, replicas: 2 });
  given.apply('a', { ...ALL_AT_ONCE, replicas: 2, sunset: { deleteDelay: '9h' } }, 'kubectl-patch');
  given.scale(a, 5);
  expect(next()).toEqual(['scale Deployment: DriftDetected by kubectl-scale (kubernetes)']);
  given.apply('a', { ...ALL_AT_ONCE, replicas: 3 }, 'helm');
  expect(next()).toEqual(['scale Deployment: WorkerObserved by helm (kubernetes)']);
});

test('the copies of a build that has gone are put down to that', () => {
  const { given, a, b } = afterRollout({ sunset: { scaledownDelay: '0s', deleteDelay: '1h' } });
  given.template('budget', BUDGET);
  given.temporal({ [a]: 'Drained', [b]: 'Current' });
  given.settle();
  given.apply('b', { sunset: { scaledownDelay: '0s', deleteDelay: '0s' } }, 'kubectl-patch');
  given.temporal({ [b]: 'Current' });
  expect(audit(given)().at(-1)).toBe('delete PodDisruptionBudget: VersionStatusChanged by unknown (slipway)');
});

test('the diff of an update leaves out the replicas that it keeps', () => {
  const { given, next } = serving({ replicas: 2 });
  const fieldsV1 = { 'f:spec': { 'f:replicas': {} } };
  given.objects[0].metadata.managedFields = [{ manager: 'slipway', operation: 'Apply', fieldsV1 }];
  given.apply('a', { replicas: 2, minReadySeconds: 5 }, 'helm');
  expect(next()).toEqual(['apply Deployment: BuildChangePlanned by helm (kubernetes)']);
  expect(lastDiff(given).filter(({ path }: any) => path.startsWith('spec'))).toEqual([
    { path: 'spec.minReadySeconds', from: null, to: 5 },
  ]);
});

test('the diff of a delete is what was there, with env values masked', () => {
  const containers = [{ name: 'worker', image: 'worker:a', env: [{ name: 'TOKEN', value: 'hunter2' }] }];
  const { given, next } = serving({ template: { spec: { containers } } });
  given.worker = { ...given.worker, metadata: { ...given.worker.metadata, deletionTimestamp: 'now' } };
  given.described = null;
  next();
  const { diff } = given.log.find(({ data }: any) => data.operation?.type === 'delete')!.data as any;
  expect(diff).toContainEqual({ path: 'spec.replicas', from: 1, to: null });
  expect(JSON.stringify(diff)).toMatch(/"TOKEN","value":"\*\*\*"/);
});

test('the pods that a rollback brings back are put down to the rollback', () => {
  const spec = { replicas: 3, drainingDeployment: { replicas: 1 } };
  const { given, a, next } = serving(spec);
  given.temporal({ [a]: 'Draining', [given.deploy('b', spec)]: 'Current' });
  next();
  given.apply('a', spec, 'on-call');
  expect(next()).toContain('scale Deployment: TargetChanged by on-call (kubernetes)');
});

test('the count that returns when an autoscaler goes is put down to its template', () => {
  const { given, a, next } = serving({ replicas: 2 });
  given.template('hpa', HPA);
  next();
  given.scale(a, 5);
  given.template('hpa', HPA, ['Draining']);
  expect(next().at(-1)).toMatch(/^scale Deployment: TemplateObserved/);
});
