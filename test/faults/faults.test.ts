import { describe, inject, test } from 'vitest';
import { crashAtEachServer } from './cases/crashes.js';
import { postgresOutage, redisOutage } from './cases/outages.js';
import { restoredDatabase } from './cases/replacements.js';
import { faultSuite } from './harness/suite.js';

// The faults that every change must survive. The others are in soak.test.ts.

const { referenceState, survives } = faultSuite(inject('stack'));

describe.concurrent('behind proxies', () => {
  test('a run without faults keeps every promise', referenceState);

  for (const fault of [crashAtEachServer, postgresOutage, redisOutage, restoredDatabase])
    test(fault.name, survives(fault));
});
