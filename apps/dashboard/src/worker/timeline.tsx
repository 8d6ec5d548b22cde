import type { JSX } from 'preact';
import type { AuditEntry, WorkerPath } from '#contracts';
import { parseAgo } from '../../../../libs/contracts/src/rest/time.js';
import { useAnswer } from '../api.js';
import { NO_FILTERS } from '../audit/audit.js';
import { change, linkWith, type Query } from '../location.js';
import { Card, Choice, Empty, Loaded, useNow, utc } from '../parts.js';
import { type Lane, type Lanes, readLanes } from './lanes.js';

const RANGES = ['1h', '6h', '24h', '7d', '30d'];
const LANES_SHOWN = 8;
const TICKS = [0, 0.25, 0.5, 0.75, 1];
const SLIDER_STEPS = 200;
/** Writes closer together than this share of the width would cover each other, and share a mark. */
const MARK_WIDTH = 0.025;

/** From a time to its share of the width. */
type Scale = (at: number) => number;

const percent = (share: number): string => `${share * 100}%`;

function clusters(writes: AuditEntry[], scale: Scale): AuditEntry[][] {
  const groups: AuditEntry[][] = [];
  const place = ({ at }: AuditEntry): number => scale(Date.parse(at));
  for (const entry of writes.toSorted((a, b) => a.at.localeCompare(b.at) || Number(a.id) - Number(b.id))) {
    const group = groups.findLast(([first]) => first?.action === entry.action);
    if (group?.[0] && place(entry) - place(group[0]) < MARK_WIDTH) group.push(entry);
    else groups.push([entry]);
  }
  return groups;
}

function Mark({ entries, scale }: { entries: AuditEntry[]; scale: Scale }): JSX.Element | null {
  const [first, last] = [entries[0], entries.at(-1)];
  if (!first || !last) return null;
  const { action, buildID, at: since } = first;
  const until = new Date(Date.parse(last.at) + 1).toISOString();
  const text = entries
    .map((e) => `${utc(e.at)} ${action} ${e.resource.kind} ${e.resource.name}: ${e.outcome}`)
    .join('\n');
  return (
    <a
      class={`mark ${action}`}
      data-tone={entries.some(({ outcome }) => outcome === 'failed') ? 'failed' : action}
      style={{ left: percent(scale(Date.parse(since))) }}
      href={linkWith({ ...NO_FILTERS, action, buildID: buildID ?? undefined, since, until, entry: last.id })}
      onClick={() => document.querySelector('#audit')?.scrollIntoView()}
      title={text}
      aria-label={text}
    >
      {action === 'apply' ? '+' : '−'}
      {entries.length}
    </a>
  );
}

function LaneRow({ lane, scale }: { lane: Lane; scale: Scale }): JSX.Element {
  return (
    <div class="lane" role="group" aria-label={`Build ${lane.buildID}`}>
      <code title={lane.buildID}>{lane.buildID}</code>
      <div class="track">
        {lane.stretches.map(({ status, from, to }) => (
          <span
            class="stretch"
            data-tone={status}
            style={{ left: percent(scale(from)), width: percent(scale(to ?? Infinity) - scale(from)) }}
            title={`${status} from ${utc(from)}${to === undefined ? '' : ` to ${utc(to)}`}`}
          >
            <span>{status}</span>
          </span>
        ))}
        {clusters(lane.writes, scale).map((entries) => (
          <Mark key={entries[0]?.id} entries={entries} scale={scale} />
        ))}
      </div>
    </div>
  );
}

function isInUse({ stretches }: Lane): boolean {
  return stretches.some(({ status, to }) => to === undefined && status !== 'Drained');
}

function Chart({ start, lanes, cut, query, moment }: Lanes & Omit<Props, 'path'>): JSX.Element {
  const length = Math.max(useNow() - start, 1000);
  if (lanes.length === 0) return <Empty>There were no builds in this period.</Empty>;
  const shown = lanes
    .toReversed()
    .filter((lane, index) => query.lanes || index < LANES_SHOWN || isInUse(lane));
  const scale: Scale = (at) => Math.min(Math.max((at - start) / length, 0), 1);
  const label = (at: number): string => (length > 86_400_000 ? utc(at).slice(5, 16) : utc(at).slice(11));
  function slide(step: number): void {
    change({
      at: step === SLIDER_STEPS ? undefined : new Date(start + (length * step) / SLIDER_STEPS).toISOString(),
    });
  }
  return (
    <div class="timeline">
      <div class="lanes">
        {shown.map((lane) => (
          <LaneRow key={lane.buildID} lane={lane} scale={scale} />
        ))}
        <div class="overlay">{moment !== undefined && <span style={{ left: percent(scale(moment)) }} />}</div>
      </div>
      <input
        type="range"
        aria-label="Moment"
        aria-valuetext={moment === undefined ? 'now' : utc(moment)}
        max={SLIDER_STEPS}
        value={Math.round(scale(moment ?? Infinity) * SLIDER_STEPS)}
        onInput={(event) => slide(event.currentTarget.valueAsNumber)}
      />
      <div class="axis">
        {TICKS.map((share) => (
          <span style={{ left: percent(share) }}>{share === 1 ? 'now' : label(start + share * length)}</span>
        ))}
      </div>
      {shown.length < lanes.length && <a href={linkWith({ lanes: 'all' })}>Show all {lanes.length} builds</a>}
      {cut && <p class="faint">Only the latest changes fit. Earlier ones are in the audit.</p>}
    </div>
  );
}

interface Props {
  path: WorkerPath;
  query: Query;
  moment: number | undefined;
}

export function Timeline({ path, query, moment }: Props): JSX.Element {
  const { range } = query;
  const answer = useAnswer(
    (api) => readLanes(api, path, range ? parseAgo(range, Date.now()) : undefined),
    range,
    path,
  );
  const tools = (
    <>
      <span class="faint">+ applies, − deletes; times in UTC</span>
      <Choice label="Period" name="range" value={range} options={RANGES} unset="all" />
    </>
  );
  return (
    <Card title="Timeline" tools={tools}>
      <Loaded answer={answer}>{(lanes) => <Chart {...lanes} query={query} moment={moment} />}</Loaded>
    </Card>
  );
}
