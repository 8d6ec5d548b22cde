import type { JSX } from 'preact';
import type { AuditAction, AuditEntry, AuditOutcome, Page, WorkerPath } from '#contracts';
import { useAnswer } from '../api.js';
import { change, linkWith, type Query } from '../location.js';
import { Card, Choice, Empty, Loaded, Table } from '../parts.js';
import { Entry } from './entry.js';

const ACTIONS: AuditAction[] = ['apply', 'delete', 'scale', 'route', 'gate', 'command'];
const OUTCOMES: AuditOutcome[] = ['pending', 'succeeded', 'failed', 'superseded'];
const OF_FLEET = { namespace: 'Namespace', worker: 'Worker' };
const TEXT_FILTERS = {
  buildID: 'Build',
  template: 'Template',
  kind: 'Kind',
  name: 'Name',
  since: 'Since',
  until: 'Until',
};
const HINTS: Query = { since: '24h, or a time', until: 'RFC 3339 time' };
const PAGE_SIZE = 25;

const FILTERS = [...Object.keys({ ...OF_FLEET, ...TEXT_FILTERS }), 'action', 'outcome', 'cursor'];
export const NO_FILTERS: Query = Object.fromEntries(FILTERS.map((name) => [name, undefined]));

function TextFilter({
  name,
  label,
  value = '',
}: {
  name: string;
  label: string;
  value?: string;
}): JSX.Element {
  // Not a controlled field: a live update would wipe out what is being typed.
  const show = (input: HTMLInputElement | null): void => {
    if (input && input !== document.activeElement) input.value = value;
  };
  return (
    <label>
      {label}
      <input
        ref={show}
        placeholder={HINTS[name] ?? 'any'}
        onChange={(event) => change({ [name]: event.currentTarget.value.trim(), cursor: undefined })}
      />
    </label>
  );
}

export function Audit({ query, worker }: { query: Query; worker?: WorkerPath }): JSX.Element {
  const chosen: Query = Object.fromEntries(FILTERS.map((name) => [name, query[name]]));
  const isFiltered = Object.values(chosen).some(Boolean);
  // A past moment shows what had been written by then, that very millisecond included.
  const moment = Date.parse(query.at ?? '');
  const until = chosen.until ?? (Number.isNaN(moment) ? undefined : new Date(moment + 1).toISOString());
  const filter = { ...chosen, until, ...(worker && { namespace: worker.namespace, worker: worker.name }) };
  const answer = useAnswer(
    (api) => api.get<Page<AuditEntry>>('v1/audit', { ...filter, order: 'desc', limit: PAGE_SIZE }),
    filter,
    worker,
  );

  function list({ items, nextCursor }: Page<AuditEntry>): JSX.Element {
    if (items.length === 0)
      return (
        <Empty>{isFiltered ? 'No write matches these filters.' : 'Nothing has been written yet.'}</Empty>
      );
    const headings = [
      'Time (UTC)',
      ...(worker ? [] : ['Worker']),
      'Action',
      'Resource',
      'Outcome',
      'Who',
      'Why',
    ];
    return (
      <>
        <Table headings={headings}>
          {items.map((entry) => (
            <Entry key={entry.id} entry={entry} showWorker={!worker} open={entry.id === query.entry} />
          ))}
        </Table>
        <nav class="row pages" aria-label="Pages">
          {query.cursor && <a href={linkWith({ cursor: undefined })}>Newest</a>}
          {nextCursor && <a href={linkWith({ cursor: nextCursor })}>Older</a>}
        </nav>
      </>
    );
  }

  return (
    <Card
      title={worker ? 'Audit' : 'Writes'}
      tools={isFiltered && <a href={linkWith(NO_FILTERS)}>Clear filters</a>}
    >
      <div class="filters" id="audit">
        <Choice label="Action" name="action" value={query.action} options={ACTIONS} unset="any" />
        <Choice label="Outcome" name="outcome" value={query.outcome} options={OUTCOMES} unset="any" />
        {Object.entries({ ...(!worker && OF_FLEET), ...TEXT_FILTERS }).map(([name, label]) => (
          <TextFilter key={name} name={name} label={label} value={query[name]} />
        ))}
      </div>
      <Loaded answer={answer}>{list}</Loaded>
    </Card>
  );
}
