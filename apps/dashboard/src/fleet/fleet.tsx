import type { JSX } from 'preact';
import type { WorkerView } from '#contracts';
import { useAnswer } from '../api.js';
import { change, type Query, workerLink } from '../location.js';
import { Empty, Loaded, Readiness, Table, Tag } from '../parts.js';

const BUILDS_SHOWN = 4;

function Builds({ worker: { versions, ramp } }: { worker: WorkerView }): JSX.Element {
  const busy = versions.filter(({ status }) => status !== 'Drained');
  const shown = [...busy.toReversed(), ...versions.filter((v) => !busy.includes(v))].slice(0, BUILDS_SHOWN);
  return (
    <span class="row">
      {shown.map(({ buildID, status }) => (
        <Tag of={status}>
          <code>{buildID}</code> {status ?? 'Unknown'}
          {ramp?.buildID === buildID && ` ${ramp.percentage}%`}
        </Tag>
      ))}
      {versions.length > shown.length && <span class="faint">and {versions.length - shown.length} more</span>}
    </span>
  );
}

function Row({ worker }: { worker: WorkerView }): JSX.Element {
  const copies = worker.versions.flatMap(({ resources }) => resources);
  const count = (wanted: string): number => copies.filter(({ state }) => state === wanted).length;
  return (
    <tr>
      <th scope="row">
        <a href={workerLink(worker)}>{worker.name}</a>
      </th>
      <td>{worker.namespace}</td>
      <td>
        <Readiness worker={worker} />
      </td>
      <td>
        <Builds worker={worker} />
      </td>
      <td class="nowrap">
        {count('applied')} of {copies.length}{' '}
        {count('failed') > 0 && <Tag of="failed">{count('failed')} failed</Tag>}
      </td>
      <td>{worker.warnings.length > 0 && <Tag of="pending">{worker.warnings.length}</Tag>}</td>
    </tr>
  );
}

export function Fleet({ query }: { query: Query }): JSX.Element {
  const { find = '', deleted } = query;
  const includeDeleted = deleted && 'true';
  const answer = useAnswer((api) => api.list<WorkerView>('v1/workers', { includeDeleted }), includeDeleted);

  function list(workers: WorkerView[]): JSX.Element {
    const found = workers.filter(({ namespace, name }) =>
      `${namespace}/${name}`.includes(find.toLowerCase()),
    );
    if (workers.length === 0) {
      return (
        <Empty>
          No workers yet. A WorkerDeployment shows here if you may get it and the controller has seen it.
        </Empty>
      );
    }
    if (found.length === 0) return <Empty>No worker matches “{find}”.</Empty>;
    return (
      <Table headings={['Worker', 'Namespace', 'State', 'Builds', 'Copies applied', 'Warnings']}>
        {found.map((worker) => (
          <Row key={workerLink(worker)} worker={worker} />
        ))}
      </Table>
    );
  }

  return (
    <>
      <div class="heading">
        <h1>Fleet</h1>
        <label>
          <input
            type="checkbox"
            checked={Boolean(deleted)}
            onChange={(event) => change({ deleted: event.currentTarget.checked ? 'true' : undefined })}
          />
          Deleted workers too
        </label>
        <input
          type="search"
          aria-label="Find a worker"
          placeholder="Find a worker"
          defaultValue={find}
          onInput={(event) => change({ find: event.currentTarget.value })}
        />
      </div>
      <div class="card">
        <Loaded answer={answer}>{list}</Loaded>
      </div>
    </>
  );
}
