import type { Usage, UsageItem } from '#contracts';
import { type ClientOptions, connect, readWorkerFilter } from './connection.js';
import { listing, paragraphs, print } from './output.js';
import { type Column, table } from './table.js';

export interface CostOptions extends ClientOptions {
  since?: string;
  until?: string;
  cpuPrice?: number;
  memoryPrice?: number;
}

/** `cost` is there once a price is given. */
type Amounts = Pick<UsageItem, 'replicaHours' | 'cpuCoreHours' | 'memoryGibHours'> & { cost?: number };

/** Two decimals, or as many as show a small amount. */
function amount(value: number): string {
  return value === 0 || value >= 0.1
    ? value.toFixed(2)
    : value.toFixed(Math.min(1 - Math.floor(Math.log10(value)), 9));
}

function sumOf(items: readonly Amounts[], isPriced: boolean): Amounts {
  const total = (field: keyof Amounts): number => items.reduce((sum, item) => sum + (item[field] ?? 0), 0);
  return {
    replicaHours: total('replicaHours'),
    cpuCoreHours: total('cpuCoreHours'),
    memoryGibHours: total('memoryGibHours'),
    cost: isPriced ? total('cost') : undefined,
  };
}

export async function cost(named: string | undefined, options: CostOptions): Promise<void> {
  const { since, until, cpuPrice = 0, memoryPrice = 0 } = options;
  const isPriced = (options.cpuPrice ?? options.memoryPrice) !== undefined;
  const filter = { ...readWorkerFilter(named, options.namespace), since, until };
  const items = (await connect(options).get<Usage>('v1/usage', filter)).items.map((item) => ({
    ...item,
    cost: isPriced ? item.cpuCoreHours * cpuPrice + item.memoryGibHours * memoryPrice : undefined,
  }));
  const total = sumOf(items, isPriced);
  const oldBuilds = sumOf(
    items.filter(({ status }) => status === 'Draining' || status === 'Drained'),
    isPriced,
  );

  const amounts: Column<Amounts>[] = [
    ['REPLICA-HOURS', (row) => amount(row.replicaHours)],
    ['CORE-HOURS', (row) => amount(row.cpuCoreHours)],
    ['GIB-HOURS', (row) => amount(row.memoryGibHours)],
  ];
  if (isPriced) amounts.push(['COST', (row) => amount(row.cost ?? 0)]);
  const builds: Column<UsageItem>[] = [
    ['NAMESPACE', (row) => row.namespace],
    ['WORKER', (row) => row.worker],
    ['BUILD', (row) => row.buildID],
    ['STATUS', (row) => row.status ?? 'Unknown', true],
  ];
  const sums = [
    { ...total, of: 'All builds' },
    { ...oldBuilds, of: 'Draining and Drained' },
  ];
  await print(options, { items, total, oldBuilds }, () =>
    paragraphs(
      listing(items, [...builds, ...amounts], 'No usage found.'),
      items.length > 0 ? table(sums, [['TOTAL', (row) => row.of], ...amounts]) : '',
    ),
  );
}
