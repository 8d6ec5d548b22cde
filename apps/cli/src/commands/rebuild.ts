import { Command } from 'commander';
import { databaseUrl, toggle } from '../flags.js';

const BAR_WIDTH = 30;
const MAX_LISTED = 100;

const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** Replaces the last line of a terminal. Anything else gets no progress. */
function show(line: string): void {
  if (process.stderr.isTTY)
    process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1B[K`);
}

function progress(events: number, total: number): void {
  const share = total > 0 ? events / total : 1;
  const bar = '#'.repeat(Math.floor(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '-');
  show(`[${bar}] ${Math.floor(share * 100)}% ${counted(events, 'event')}`);
}

function print(stream: NodeJS.WriteStream, line: string): void {
  show('');
  stream.write(`${line}\n`);
}

async function run({ databaseUrl: url, check }: { databaseUrl: string; check: boolean }): Promise<void> {
  const [{ rebuild }, { createLogger }] = await Promise.all([import('#store'), import('#platform')]);
  const startedAt = performance.now();
  let listed = 0;
  const { events, streams, differingRows, unreadableStreams } = await rebuild({
    url,
    logger: createLogger('rebuild', 'warn'),
    check,
    progress,
    differs({ key, table, kind, rows }) {
      if (++listed <= MAX_LISTED)
        print(process.stdout, `${key}: ${counted(rows, `${kind} row`)} in ${table}`);
      else if (listed === MAX_LISTED + 1) print(process.stdout, 'Further differences are only counted.');
    },
    unreadable: (message) => print(process.stderr, message),
  }).finally(() => show(''));

  const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
  const rows = counted(differingRows, 'row');
  const verdict =
    differingRows === 0 ? 'no differences' : check ? `differences in ${rows}` : `repaired ${rows}`;
  print(
    process.stdout,
    `Replayed ${counted(events, 'event')} of ${counted(streams, 'stream')} in ${seconds} s: ${verdict}.`,
  );
  if (unreadableStreams > 0) {
    throw new Error(
      `${counted(unreadableStreams, 'stream')} could not be read to the end, and stayed as before`,
    );
  }
  if (check && differingRows > 0)
    throw new Error('the projections differ from the log; run "slipway rebuild"');
}

export function rebuildCommand(): Command {
  return new Command('rebuild')
    .description('Rebuild the projections from the events. The services may keep running.')
    .addOption(databaseUrl())
    .addOption(toggle('--check', 'only compare, and exit 1 on a difference'))
    .action(run);
}
