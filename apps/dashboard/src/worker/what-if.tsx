import type { JSX } from 'preact';
import type { Plan, WorkerView } from '#contracts';
import { VERSION_STATUSES } from '../../../../libs/contracts/src/names.js';
import { useAnswer, workerPath } from '../api.js';
import type { Query } from '../location.js';
import { Card, Choice, Empty, Loaded, Table, Tag } from '../parts.js';

function steps({ items, notes }: Plan): JSX.Element {
  return (
    <>
      {items.length === 0 && <Empty>No copy would change.</Empty>}
      {items.length > 0 && (
        <Table headings={['Action', 'Template', 'Resource', 'Why']}>
          {items.map(({ action, template, resource, reason }) => (
            <tr>
              <td>
                <Tag of={action} />
              </td>
              <td>{template}</td>
              <td>
                {resource.kind} <code class="faint">{resource.name}</code>
              </td>
              <td class="prose">{reason}</td>
            </tr>
          ))}
        </Table>
      )}
      {notes.map((note) => (
        <p class="notice">{note}</p>
      ))}
    </>
  );
}

function Outcome({
  worker,
  buildID,
  status,
}: {
  worker: WorkerView;
  buildID: string;
  status: string;
}): JSX.Element {
  const body = { statuses: { [buildID]: status } };
  const answer = useAnswer((api) => api.post<Plan>(`${workerPath(worker)}/plan`, body), body, worker);
  return <Loaded answer={answer}>{steps}</Loaded>;
}

export function WhatIf({ worker, query }: { worker: WorkerView; query: Query }): JSX.Element {
  const { suppose, becomes } = query;
  const builds = worker.versions.map(({ buildID }) => buildID).toReversed();
  const others = VERSION_STATUSES.filter((status) => status !== 'Draining');
  const tools = (
    <>
      <Choice label="If build" name="suppose" value={suppose} options={builds} unset="choose one" />
      <Choice label="becomes" name="becomes" value={becomes} options={others} unset="Draining" />
    </>
  );
  return (
    <Card title="What would happen" tools={tools}>
      {suppose && <Outcome worker={worker} buildID={suppose} status={becomes ?? 'Draining'} />}
    </Card>
  );
}
