import { expect, test } from 'vitest';
import { age } from './output.js';
import { type Column, table } from './table.js';

const columns: Column<(string | null)[]>[] = [
  ['STATUS', ([status]) => status, true],
  ['NAME', ([, name]) => name],
];

test('columns are aligned, and an empty cell is marked', () => {
  expect(table([['Draining', null]], columns, { colour: false })).toBe(
    'STATUS     NAME\nDraining   <none>\n',
  );
});

test('colour does not shift a column, and is only for the columns that ask', () => {
  expect(table([['True', 'True']], columns, { colour: true })).toBe(
    'STATUS   NAME\n\u001B[32mTrue\u001B[0m     True\n',
  );
});

test('text cannot control the terminal', () => {
  expect(table([['a\u001B[2Jb', 'c\nd\r']], columns, { colour: false })).toContain(
    'a\uFFFD[2Jb   c d\uFFFD\n',
  );
});

test.each([
  [-5, '0s'],
  [59, '59s'],
  [125, '2m5s'],
  [725, '12m'],
  [7200, '2h'],
  [100_000, '1d3h'],
])('an age of %d s is %s', (seconds, text) => {
  expect(age('1970-01-01T00:00:00Z', seconds * 1000)).toBe(text);
});
