import fc from 'fast-check';
import { expect, test } from 'vitest';
import { afterRollout, BUDGET, type Given, HPA } from '../testing/given.js';
import { bodiesForDryRun, dryRun } from './dry-run.js';

const statuses = fc.option(fc.subarray(['Ramping', 'Current', 'Draining'], { minLength: 1 }), {
  nil: undefined,
});
const edit = fc.record({ name: fc.constantFrom('budget', 'hpa', 'other-hpa'), size: fc.nat(1), statuses });

function put(given: Given, { name, size, statuses }: any): void {
  const kind = name === 'budget' ? BUDGET : HPA;
  given.template(name, { ...kind, spec: { ...kind.spec, size } }, statuses);
}

test('a dry run names the writes to copies that the controller then makes', () => {
  const property = fc.property(
    fc.array(edit, { maxLength: 3 }),
    edit,
    fc.boolean(),
    (before, proposal, rollsBack) => {
      const { given, a, b } = afterRollout();
      for (const each of before) put(given, each);
      given.temporal({ [a]: 'Draining', [b]: 'Current' });
      given.settle();

      if (!rollsBack) put(given, proposal);
      const { items } = dryRun({
        path: { namespace: 'shop', name: 'orders' },
        state: given.state,
        statuses: rollsBack ? { [a]: 'Current' } : {},
        proposed: given
          .snapshot(new Map())
          .templates.filter(({ facts }) => !rollsBack && facts.name === proposal.name),
        bodies: new Map(bodiesForDryRun(given.state).map((digest) => [digest, given.bodies.get(digest)])),
        stripTemporalPrefix: false,
      });

      if (rollsBack) given.temporal({ [a]: 'Current', [b]: 'Draining' });
      const seen = given.log.length;
      given.settle();
      const made = given.log
        .slice(seen)
        .flatMap(({ type, data }: any) =>
          type === 'ActionIntended' ? `${data.operation.type} ${data.resource.name}` : [],
        );
      expect(items.map(({ action, resource }) => `${action} ${resource.name}`).toSorted()).toEqual(
        made.toSorted(),
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 100 });
});
