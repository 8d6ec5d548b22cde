import { describe, expect, test } from 'vitest';
import { withValues } from './content.js';

function read(format: 'Env' | 'Yaml', text: string | Buffer) {
  const source =
    typeof text === 'string' ? { data: { file: text } } : { binaryData: { file: text.toString('base64') } };
  const { body, problem } = withValues(
    { template: {}, valuesFrom: [{ configMapKeyRef: { name: 'values', key: 'file' }, format }] },
    () => source,
  );
  return problem
    ? `${problem.reason}: ${problem.message.replace('key file of ConfigMap values, ', '')}`
    : (body.data ?? {});
}

const CLEAN = { URL: 'postgres://db/x?a=b#top', NAME: 'Ünï 日本', EMPTY: '' };

describe('Env', () => {
  const text = 'URL=postgres://db/x?a=b#top\nNAME=Ünï 日本\nEMPTY=\n';

  test.each<[string, string | Buffer]>([
    ['clean', text],
    ['BOM and CRLF', `\uFEFF${text.replaceAll('\n', '\r\n')}`],
    ['CR alone', text.replaceAll('\n', '\r')],
    ['UTF-16', Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['comments, blanks and a leading ---', `---\n# a=b\n\n  \n${text.replace('日本', '日本 # why')}`],
    [
      'export, spaces and quotes',
      ` export URL = "postgres://db/x?a=b#top" # why\nexport\tNAME='Ünï 日本'\nEMPTY = ""`,
    ],
    ['a key that is set twice', `NAME=first\n${text}`],
  ])('%s', (_name, saved) => expect(read('Env', saved)).toEqual(CLEAN));

  test('quotes span lines, and only double ones take escapes', () => {
    expect(read('Env', 'A="1\\n\\"2\\"\r\n3"\nB=\'$HOME\\n\'\nexport=x\nC=C:\\new')).toEqual({
      A: '1\n"2"\n3',
      B: '$HOME\\n',
      export: 'x',
      C: 'C:\\new',
    });
  });

  test.each<[string | Buffer, string]>([
    ['A=1\nsecret', 'line 2: expected KEY=value'],
    ['A=1\nB="secret\nC=2', 'line 2: the quote is never closed'],
    ['A="x"secret', 'line 1: text follows the closing quote'],
    ['my secret=1', 'line 1: the key cannot be used'],
    ['=secret', 'line 1: the key cannot be used'],
    [Buffer.from('A=secret\xe9', 'latin1'), 'neither UTF-8 nor UTF-16'],
    [`A=${'x'.repeat(1024 * 1024)}`, 'over the limit of 1 MiB'],
  ])('refuses case %# without quoting it', (saved, cause) => {
    expect(read('Env', saved)).toMatch(new RegExp(`^InvalidValues: .*${cause}`));
    expect(read('Env', saved)).not.toContain('secret');
  });
});

describe('Yaml', () => {
  const text = 'URL: postgres://db/x?a=b#top\nNAME: Ünï 日本\nEMPTY:\n';

  test.each<[string, string]>([
    ['clean', text],
    [
      'BOM, CRLF, comments and document marks',
      `\uFEFF# why\r\n---\r\n${text.replaceAll('\n', '\r\n')}---\r\n`,
    ],
    ['quotes', `"URL": 'postgres://db/x?a=b#top'\nNAME: "Ünï 日本"\nEMPTY: ''`],
    ['JSON', JSON.stringify(CLEAN, null, '\t')],
    [
      'anchors and merge keys',
      '<<: [&base {URL: "postgres://db/x?a=b#top", NAME: other, EMPTY: &none ""}, *base]\nNAME: Ünï 日本\nEMPTY: *none',
    ],
  ])('%s', (_name, saved) => expect(read('Yaml', saved)).toEqual(CLEAN));

  test('scalars stay as typed, and nested values become JSON', () => {
    expect(
      read(
        'Yaml',
        'a: 1.10\nb: 0026\nc: no\nd: 2030-01-01\n007: 1e3\ntext: |\n  x\nn: {v: 1.10, z: 0026, t: true, u: ~, l: [no], big: 12345678901234567890}',
      ),
    ).toEqual({
      a: '1.10',
      b: '0026',
      c: 'no',
      d: '2030-01-01',
      '007': '1e3',
      text: 'x\n',
      n: '{"v":1.10,"z":"0026","t":true,"u":null,"l":["no"],"big":12345678901234567890}',
    });
    expect(read('Yaml', '# nothing yet\n')).toEqual({});
  });

  const laughs = Array.from({ length: 12 }, (_, i) => `k${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`).join(
    '\n',
  );

  test.each([
    ['a: 1\nb: [secret', 'line 2: YAML syntax error'],
    ['a: 1\nmy secret: 1', 'line 2: the key cannot be used'],
    ['a: 1\na: secret', 'line 2: the key is repeated'],
    ['a: *secret', 'line 1: the alias has no anchor'],
    ['- secret', 'line 1: expected a map'],
    ['a: 1\n---\nb: secret', 'line 3: expected one YAML document'],
    ['a: &a [*a]', 'nests deeper than the limit of 32'],
    [`a: ${'['.repeat(500_000)}`, 'nests deeper than the limit of 32'],
    [`k0: &a0 []\n${laughs}`, 'more than the limit of 100000 nodes'],
    [`a: &a ${'x'.repeat(100_000)}\nb: [${'*a,'.repeat(20)}]`, 'more than 1 MiB'],
  ])('refuses case %# without quoting it', (saved, cause) => {
    const problem = read('Yaml', saved);
    expect(problem).toMatch(new RegExp(`^InvalidValues: .*${cause}`));
    expect(problem).not.toContain('secret');
  });
});
