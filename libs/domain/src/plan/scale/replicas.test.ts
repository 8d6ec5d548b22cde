import { expect, test } from 'vitest';
import { requiredReplicas, type Sizing } from './replicas.js';

const base: Sizing = {
  status: 'Current',
  isTarget: true,
  replicas: null,
  drainingReplicas: null,
  autoscaler: 'none',
};
const draining = { status: 'Draining', isTarget: false } as const;

test.each<[Partial<Sizing>, number, number | undefined]>([
  [{ replicas: 3 }, 5, 3],
  [{ replicas: 3, isTarget: false }, 5, 3],
  [{ replicas: 0 }, 5, 0],
  [{ replicas: 3, autoscaler: 'keeps-pods' }, 5, undefined],
  [{}, 5, undefined],
  [{}, 0, 1],
  [{ autoscaler: 'keeps-pods' }, 0, 1],
  [{ autoscaler: 'scales-to-zero' }, 0, undefined],
  [{ autoscaler: 'scales-to-zero', status: 'Inactive' }, 0, 1],
  [{ ...draining, replicas: 3 }, 5, undefined],
  [{ ...draining, replicas: 0 }, 0, undefined],
  [{ ...draining, drainingReplicas: 2 }, 5, 2],
  [{ ...draining, drainingReplicas: 2, autoscaler: 'keeps-pods' }, 5, undefined],
  [{ status: 'Drained', isTarget: false, replicas: 3 }, 0, undefined],
])('%j at %i replicas needs %s', (sizing, live, required) => {
  expect(requiredReplicas({ ...base, ...sizing }, live)?.replicas).toBe(required);
});
