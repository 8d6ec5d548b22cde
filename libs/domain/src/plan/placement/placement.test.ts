import fc from 'fast-check';
import { expect, test } from 'vitest';
import { VERSION_STATUSES } from '#contracts';
import { afterRollout, BUDGET, Given, HPA, scaledObject } from '../../testing/given.js';

const KINDS = {
  budget: BUDGET,
  hpa: HPA,
  keda: scaledObject(1),
  config: { apiVersion: 'v1', kind: 'ConfigMap' },
};
const FAMILY = { budget: 'budget', hpa: 'autoscaler', keda: 'autoscaler', config: undefined };
type Edit = { kind: keyof typeof KINDS; statuses: string[] | undefined };

const edit = fc.record({
  name: fc.constantFrom('p', 'q', 'r', 's'),
  // Absent for a delete.
  to: fc.option(
    fc.record({
      kind: fc.constantFrom<Edit['kind']>('budget', 'hpa', 'keda', 'config'),
      statuses: fc.option(fc.subarray([...VERSION_STATUSES], { minLength: 1 }), { nil: undefined }),
    }),
    { nil: undefined },
  ),
});
const routing = fc.record({
  statuses: fc.constantFrom(
    ['Current', 'Ramping'],
    ['Current', 'Draining'],
    ['Current', 'Drained'],
    ['Draining', 'Current'],
    ['Drained', 'Current'],
    ['Ramping', 'Current'],
  ),
});

/** The selectors, said again without the rules' own code. */
function expected(templates: Map<string, Edit>, status: string): string[] {
  const listing = [...templates.values()].filter(({ statuses }) => statuses?.includes(status));
  return [...templates]
    .filter(
      ([, { kind, statuses }]) =>
        statuses?.includes(status) ??
        !listing.some((other) => FAMILY[kind] && FAMILY[other.kind] === FAMILY[kind]),
    )
    .map(([name, { kind }]) => `${name} ${KINDS[kind].kind}`)
    .sort();
}

function copiesOf(given: Given, buildID: string): string[] {
  return Object.values(KINDS)
    .flatMap(({ kind }) => given.of(kind, buildID))
    .map(({ kind, metadata }) => `${metadata.annotations['slipway.dev/template']} ${kind}`)
    .sort();
}

test('for any sequence of statuses and template edits, the copies equal what the selectors say', () => {
  const property = fc.property(fc.array(fc.oneof(edit, routing), { maxLength: 15 }), (steps) => {
    const { given, a, b } = afterRollout();
    const templates = new Map<string, Edit>();
    for (const step of steps) {
      if ('statuses' in step) {
        given.temporal({ [a]: step.statuses[0]!, [b]: step.statuses[1]! });
      } else if (step.to) {
        templates.set(step.name, step.to);
        given.template(step.name, KINDS[step.to.kind], step.to.statuses);
      } else {
        templates.delete(step.name);
        given.templates = given.templates.map((t) =>
          t.metadata.name === step.name ? { ...t, metadata: { ...t.metadata, deletionTimestamp: 'now' } } : t,
        );
      }
      given.settle();
      for (const build of [a, b])
        expect(copiesOf(given, build)).toEqual(expected(templates, given.statusOf(build)!));
      given.settle();
      expect(given.last.events).toEqual([]);
    }
  });
  fc.assert(property, { seed: 20_300_101, numRuns: 100 });
});

test('a template past the limit of 50 is refused, and the others are served', () => {
  const { given, a } = afterRollout();
  for (let index = 0; index <= 50; index++)
    given.template(`t${String(index).padStart(2, '0')}`, KINDS.config);
  given.settle();
  expect(given.of('ConfigMap', a)).toHaveLength(50);
  expect(given.state.templates.at(-1)?.problem?.message).toContain('50 templates');
});

test.each([
  [{ minAvailable: 1 }, {}, true],
  [{ minAvailable: 1 }, { drainingDeployment: { replicas: 2 } }, false],
  [{ minAvailable: '51%' }, { drainingDeployment: { replicas: 2 } }, true],
  [{ maxUnavailable: '0%' }, { replicas: 9 }, true],
  [{ maxUnavailable: 1 }, {}, false],
])('a budget of %j on a worker with %j blocks eviction: %s', (spec, worker, warns) => {
  const { given } = afterRollout(worker);
  given.template('budget', { ...BUDGET, spec });
  given.settle();
  expect(given.state.warnings.map(({ reason }) => reason)).toEqual(warns ? ['BudgetBlocksEviction'] : []);
});

test('names that are also properties of every object are ordinary names', () => {
  const given = new Given();
  given.template('constructor', { ...KINDS.config, data: JSON.parse('{"__proto__": "x"}') });
  given.deploy('a', {
    workerOptions: {
      connectionRef: { name: 'temporal' },
      temporalNamespace: 'default',
      unsafeCustomBuildID: 'toString',
    },
  });
  expect(Object.entries(given.of('ConfigMap', 'toString')[0].data)).toEqual([['__proto__', 'x']]);
});
