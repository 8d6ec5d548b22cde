import { readFileSync } from 'node:fs';
import semver from 'semver';
import { expect, test } from 'vitest';

const read = (path: string) => readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');
const supported: string = JSON.parse(read('package.json')).engines.node;
const lines = supported.split('||').map((range) => semver.minVersion(range)!);

test('every locked package runs on each Node that engines allows', () => {
  const narrower = Object.entries<any>(JSON.parse(read('package-lock.json')).packages)
    .filter(([, { engines }]) => engines?.node && !semver.subset(supported, engines.node))
    .map(([path, { engines }]) => `${path} needs ${engines.node}`);
  expect(narrower).toEqual([]);
});

test.each([
  ['Dockerfile', /^FROM node:(\d+)/gm],
  ['.github/workflows/ci.yml', /node-version: (\d+)/g],
])('%s takes the oldest of them', (path, pattern) => {
  const majors = [...read(path).matchAll(pattern)].map(([, major]) => Number(major));
  expect(new Set(majors)).toEqual(new Set([lines[0]!.major]));
});

test('the README names each', () => {
  const named = /Node (\d[^`]*?) and later/.exec(read('README.md'))?.[1]?.match(/\d+\.\d+/g);
  expect(named).toEqual(lines.map(({ major, minor }) => `${major}.${minor}`));
});
