const COLOURS = { red: 31, green: 32, yellow: 33, blue: 34, dim: 2 } as const;

const TONES = new Map<string, keyof typeof COLOURS>([
  ...['Current', 'True', 'yes', 'applied', 'succeeded', 'apply', 'Passing', 'Complete'].map(
    (word) => [word, 'green'] as const,
  ),
  ...['Draining', 'pending', 'deleting', 'delete', 'NoData', 'Paused'].map(
    (word) => [word, 'yellow'] as const,
  ),
  ...['False', 'failed', 'Failing', 'Aborted'].map((word) => [word, 'red'] as const),
  ...['Drained', 'no', 'superseded'].map((word) => [word, 'dim'] as const),
  ['Ramping', 'blue'],
]);

export type Column<Row> = [heading: string, cell: (row: Row) => string | null | undefined, coloured?: true];

export interface TableOptions<Row> {
  colour?: boolean;
  /** Lines to print under a row. */
  details?: (row: Row) => string[];
}

/** Text from manifests and servers must not move the cursor or break a row. */
export function printable(text: string): string {
  return text.replaceAll(/\s*\n\s*/g, ' ').replaceAll(/[\p{Cc}\p{Bidi_Control}]/gu, '\uFFFD');
}

function wantsColour(): boolean {
  return process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

export function table<Row>(
  rows: readonly Row[],
  columns: Column<Row>[],
  options: TableOptions<Row> = {},
): string {
  const { colour = wantsColour(), details = () => [] } = options;
  const headings = columns.map(([heading]) => heading);
  const body = rows.map((row) => ({
    row,
    cells: columns.map(([, cell]) => printable(cell(row) || '<none>')),
  }));
  const widths = headings.map((heading, i) =>
    body.reduce((width, { cells }) => Math.max(width, cells[i]?.length ?? 0), heading.length),
  );
  const line = (cells: string[]): string =>
    cells
      .map((text, i) => {
        const tone = colour && columns[i]?.[2] && TONES.get(text);
        const padding = ' '.repeat((widths[i] ?? 0) - text.length);
        return (tone ? `\u001B[${COLOURS[tone]}m${text}\u001B[0m` : text) + padding;
      })
      .join('   ')
      .trimEnd();
  const lines = body.flatMap(({ row, cells }) => [
    line(cells),
    ...details(row).map((d) => `    ${printable(d)}`),
  ]);
  return `${[line(headings), ...lines].join('\n')}\n`;
}
