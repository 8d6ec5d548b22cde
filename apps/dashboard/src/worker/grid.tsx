import type { JSX } from 'preact';
import type { ExplainItem, Explanation, VersionView, WorkerView } from '#contracts';
import { age, Card, Empty, Table, Tag, useNow, Warnings } from '../parts.js';

interface Props {
  worker: WorkerView;
  explanation: Explanation;
  moment: number | undefined;
}

const rowOf = ({ template, templateKind }: ExplainItem): string => `${template}/${templateKind}`;

function Cell({ item }: { item: ExplainItem | undefined }): JSX.Element {
  if (!item) return <td />;
  return (
    <td class={`prose ${item.state === 'applied' ? 'applied' : ''}`}>
      <Tag of={item.state}>{item.state ?? 'no copy'}</Tag> <span class="reason">{item.reason}</span>
    </td>
  );
}

export function Grid({ worker, explanation: { items, warnings }, moment }: Props): JSX.Element {
  const now = useNow();
  const builds = worker.versions.toReversed();
  const rows = [...new Map(items.map((item) => [rowOf(item), item]))].sort(([a], [b]) => a.localeCompare(b));
  const heading = ({ buildID, status, since, keptAsDraining, asleep }: VersionView): JSX.Element => (
    <span class="row build">
      <code>{buildID}</code>
      <Tag of={status}>
        {status ?? 'Unknown'}
        {worker.ramp?.buildID === buildID && ` ${worker.ramp.percentage}%`}
      </Tag>
      <span class="faint">
        for {age(since, moment ?? now)}
        {keptAsDraining && ', with pinned work'}
        {asleep && ', asleep'}
      </span>
    </span>
  );

  return (
    <Card title="Templates by build">
      <Warnings warnings={warnings} />
      {builds.length === 0 && <Empty>There are no builds.</Empty>}
      {builds.length > 0 && (
        <Table headings={['Template', ...builds.map(heading)]}>
          {rows.map(([row, { template, kind }]) => (
            <tr key={row}>
              <th scope="row">
                {template}
                <span class="under">{kind}</span>
              </th>
              {builds.map(({ buildID }) => (
                <Cell item={items.find((item) => item.buildID === buildID && rowOf(item) === row)} />
              ))}
            </tr>
          ))}
        </Table>
      )}
      {builds.length > 0 && rows.length === 0 && <Empty>No template names this worker.</Empty>}
    </Card>
  );
}
