import type { AuditEntry, Warning } from '#contracts';
import { describeValue } from '../../../../libs/contracts/src/rest/wording.js';
import type { ClientOptions } from './connection.js';
import { type Column, printable, table, type TableOptions } from './table.js';

export { age, describeActor, describeEvent } from '../../../../libs/contracts/src/rest/wording.js';

/** Prints the answer as JSON or YAML, or else what `readable` gives. */
export async function print(
  { output }: ClientOptions,
  answer: unknown,
  readable: () => string,
): Promise<void> {
  if (output === 'table') process.stdout.write(readable());
  else if (output === 'json') process.stdout.write(`${JSON.stringify(answer, null, 2)}\n`);
  else {
    const { stringify } = await import('yaml');
    process.stdout.write(
      `---\n${stringify(answer, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 })}`,
    );
  }
}

/** As with kubectl, an empty list leaves standard output empty. */
export function listing<Row>(
  rows: Row[],
  columns: Column<Row>[],
  whenEmpty: string,
  options?: TableOptions<Row>,
): string {
  if (rows.length > 0) return table(rows, columns, options);
  process.stderr.write(`${printable(whenEmpty)}\n`);
  return '';
}

export function paragraphs(...parts: string[]): string {
  return parts.filter(Boolean).join('\n');
}

export function textLines(lines: string[]): string {
  return lines.map((line) => `${printable(line)}\n`).join('');
}

export function warningLines(warnings: Warning[]): string {
  return textLines(warnings.map(({ template, message }) => `Warning: ${template}: ${message}`));
}

export function diffLines({ diff, redacted }: Pick<AuditEntry, 'diff' | 'redacted'>): string[] {
  if (redacted) return ['(the diff is only for those who may get this kind)'];
  return diff.map(({ path, from, to }) => `${path}: ${describeValue(from)} -> ${describeValue(to)}`);
}

export function toSecond(time: string): string {
  return time.replace(/\.\d+Z$/, 'Z');
}
