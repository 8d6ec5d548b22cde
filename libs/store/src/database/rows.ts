/** Text as a `text` column takes it. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll('\0', '\uFFFD');
}

type Column<Item> =
  | [type: 'text' | 'bigint', value: (item: Item) => string | null]
  | [type: 'integer' | 'float8', value: (item: Item) => number | null]
  | [type: 'boolean', value: (item: Item) => boolean]
  | [type: 'timestamptz', value: (item: Item) => number]
  | [type: 'json', value: (item: Item) => unknown];

/** Each column's type, and where an item has its value. */
export type Columns<Item = never> = Record<string, Column<Item>>;

/** Values by column, as they are sent to Postgres. */
export type Row = Record<string, string | number | boolean | null>;

function valueOf<Item>([type, value]: Column<Item>, item: Item): Row[string] {
  if (type === 'json') return JSON.stringify(value(item));
  if (type === 'timestamptz') return new Date(value(item)).toISOString();
  const plain = value(item);
  return typeof plain === 'string' ? storable(plain) : plain;
}

export function toRows<Item>(columns: Columns<Item>, items: readonly Item[]): Row[] {
  const entries = Object.entries(columns);
  return items.map((item) =>
    Object.fromEntries(entries.map(([name, column]) => [name, valueOf(column, item)])),
  );
}

/** Collects the parameters of one statement, and gives the SQL that stands for each. */
export class Parameters {
  readonly values: unknown[] = [];

  add(value: unknown, type: string): string {
    return `$${this.values.push(value)}::${type}`;
  }

  /** A relation named `item`. It has one array for each column, so its text does not depend on the number of rows. */
  rows(columns: Columns, rows: readonly Row[], names = Object.keys(columns)): string {
    const arrays = names.map((name) =>
      this.add(
        rows.map((row) => row[name]),
        `${columns[name]?.[0]}[]`,
      ),
    );
    return `unnest(${arrays.join(', ')}) AS item(${names.join(', ')})`;
  }

  items<Item>(columns: Columns<Item>, items: readonly Item[]): string {
    return this.rows(columns, toRows(columns, items));
  }
}
