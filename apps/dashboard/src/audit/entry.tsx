import type { JSX } from 'preact';
import type { AuditEntry, EventView, Page, WorkerPath } from '#contracts';
import { useAnswer, workerPath } from '../api.js';
import { change, workerLink } from '../location.js';
import { actorName, describeActor, describeEvent, describeValue, Table, Tag, utc } from '../parts.js';

export function Diff({ diff, redacted }: Pick<AuditEntry, 'diff' | 'redacted'>): JSX.Element {
  if (redacted) return <p class="faint">The diff is only for those who may get this kind.</p>;
  if (diff.length === 0) return <p class="faint">There is no diff of fields for this write.</p>;
  return (
    <Table headings={['Field', 'From', 'To']}>
      {diff.map(({ path, from, to }) => (
        <tr class="change">
          <td>{path}</td>
          <td>{from === null ? describeValue(from) : <del>{describeValue(from)}</del>}</td>
          <td>{to === null ? describeValue(to) : <ins>{describeValue(to)}</ins>}</td>
        </tr>
      ))}
    </Table>
  );
}

function Cause({ worker, id }: { worker: WorkerPath; id: string }): JSX.Element {
  const { data } = useAnswer(
    (api) => api.get<Page<EventView>>(`${workerPath(worker)}/history`, { id }),
    id,
    worker,
  );
  const [event] = data?.items ?? [];
  if (!event) return <p>Caused by event {id}.</p>;
  return (
    <p>
      Caused by <strong>{event.type}</strong> <code>{event.buildID}</code> {describeEvent(event)} at{' '}
      {utc(event.occurredAt)}, from {describeActor(event.actor)}.
    </p>
  );
}

interface Props {
  entry: AuditEntry;
  showWorker: boolean;
  open: boolean;
}

export function Entry({ entry, showWorker, open }: Props): JSX.Element {
  const { id, namespace, resource, causeEventId, error } = entry;
  const worker = entry.worker === null ? undefined : { namespace, name: entry.worker };
  return (
    <>
      <tr>
        <td class="nowrap">
          <button
            class="disclose"
            aria-expanded={open}
            onClick={() => change({ entry: open ? undefined : id })}
          >
            {utc(entry.at)}
          </button>
        </td>
        {showWorker && (
          <td>{worker ? <a href={workerLink(worker)}>{`${namespace}/${worker.name}`}</a> : namespace}</td>
        )}
        <td>
          <Tag of={entry.action} />
        </td>
        <td>
          {resource.kind}
          <code class="under">{resource.name}</code>
        </td>
        <td>
          <Tag of={entry.outcome} />
        </td>
        <td class="who">
          {actorName(entry.actor) ?? entry.actor.source}
          {actorName(entry.actor) && <span class="under">{entry.actor.source}</span>}
        </td>
        <td class="prose">
          {entry.reason}
          {error && <span class="under error">{error}</span>}
        </td>
      </tr>
      {open && (
        <tr class="details">
          <td colSpan={showWorker ? 7 : 6}>
            {worker && causeEventId && <Cause worker={worker} id={causeEventId} />}
            <Diff diff={entry.diff} redacted={entry.redacted} />
          </td>
        </tr>
      )}
    </>
  );
}
