import { describe, expect, test } from 'vitest';
import { HOUR, SECOND } from '../../data/time.js';
import { Given } from '../../testing/given.js';

const envFrom = [{ configMapRef: { name: 'wrt:config' } }];
const pods = (container: any = { envFrom }) => ({
  template: { spec: { containers: [{ name: 'worker', image: 'worker:v1', ...container }] } },
});
const fixed = (unsafeCustomBuildID: string) => ({
  workerOptions: { connectionRef: { name: 'temporal' }, temporalNamespace: 'default', unsafeCustomBuildID },
});

function setValue(given: Given, VALUE: string, metadata?: any): void {
  given.template('config', { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { VALUE } });
}
const valueOf = (given: Given, buildID: string) => given.of('ConfigMap', buildID)[0]?.data.VALUE;

function current(spec: any, given = new Given()) {
  setValue(given, 'old');
  const a = given.deploy('v1', spec);
  given.temporal({ [a]: 'Current' });
  given.settle(HOUR);
  return { given, a };
}

describe('under a fixed Build ID', () => {
  test('new values reach the build once they have settled', () => {
    const { given } = current({ ...pods(), ...fixed('a') });
    setValue(given, 'new');
    expect([given.act().writes, given.settle(10 * SECOND - 1)]).toEqual([[], []]);
    expect(given.settle(1)).toEqual(['apply ConfigMap a', 'apply Deployment a']);
    expect(valueOf(given, 'a')).toBe('new');
  });

  test('values that come just before the next Build ID go to that build alone', () => {
    const { given } = current({ ...pods(), ...fixed('a') });
    setValue(given, 'new');
    given.settle(SECOND);
    given.deploy('v1', { ...pods(), ...fixed('b') });
    given.settle(HOUR);
    expect([valueOf(given, 'a'), valueOf(given, 'b')]).toEqual(['old', 'new']);
  });

  test('a ConfigMap stays until no pod references it', () => {
    const { given } = current({ ...pods(), ...fixed('a') });
    given.refuses = ({ kind }) => kind === 'Deployment';
    given.templates = [];
    given.deploy('v1', { ...pods({}), ...fixed('a') });
    expect(valueOf(given, 'a')).toBe('old');

    given.refuses = () => false;
    given.now += HOUR;
    given.act();
    given.of('Deployment', 'a')[0].status.updatedReplicas = 0;
    expect(given.settle()).toEqual([]);
    given.scale('a', 1);
    expect(given.settle()).toEqual(['delete ConfigMap a']);
  });
});

test("a build keeps the values that its base's reference gave it", () => {
  const fresh = new Given();
  fresh.basePod = { spec: { containers: [{ name: 'worker', image: 'unused', envFrom }] } };
  const { given, a } = current(pods({}), fresh);
  setValue(given, 'new');
  given.settle();
  const b = given.deploy('v2');
  expect([valueOf(given, a), valueOf(given, b)]).toEqual(['old', 'new']);
});

describe('a Draining build', () => {
  function draining() {
    const { given, a } = current(pods());
    setValue(given, 'new');
    const b = given.deploy('v1', pods());
    given.temporal({ [a]: 'Draining', [b]: 'Current' });
    given.settle();
    return { given, a };
  }
  const remove = (given: Given, kind: string, buildID: string) =>
    (given.objects = given.objects.filter((object) => !given.of(kind, buildID).includes(object)));

  test('gets its Deployment back while an edit of the template is refused', () => {
    const { given, a } = draining();
    given.refuses = ({ metadata }) => metadata.labels.team === '?';
    setValue(given, 'new', { labels: { team: '?' } });
    given.settle();
    remove(given, 'Deployment', a);
    expect(given.settle()).toEqual([`apply Deployment ${a}`]);
  });

  test("never gets today's values, even when its own and the log are both lost", () => {
    const { given, a } = draining();
    remove(given, 'ConfigMap', a);
    given.state = new Given().state;
    given.settle();
    expect([given.statusOf(a), valueOf(given, a)]).toEqual(['Draining', undefined]);
  });
});
