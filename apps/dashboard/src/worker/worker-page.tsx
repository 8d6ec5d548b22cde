import type { JSX } from 'preact';
import type { Explanation, WorkerPath, WorkerView } from '#contracts';
import { useAnswer, workerPath } from '../api.js';
import { Audit } from '../audit/audit.js';
import { change, linkWith, type Query } from '../location.js';
import { Loaded, Readiness, utc } from '../parts.js';
import { Grid } from './grid.js';
import { Timeline } from './timeline.js';
import { WhatIf } from './what-if.js';

function MomentField({ moment }: { moment: number | undefined }): JSX.Element {
  // Not a controlled field: a live update would wipe out a date that is half typed.
  const show = (input: HTMLInputElement | null): void => {
    if (!input || input === document.activeElement) return;
    input.value = moment === undefined ? '' : utc(moment).replace(' ', 'T');
  };
  function choose({ value }: HTMLInputElement): void {
    const at = Date.parse(`${value}Z`);
    change({ at: Number.isNaN(at) ? undefined : new Date(at).toISOString() });
  }
  return (
    <label>
      View as at (UTC)
      <input
        type="datetime-local"
        step="1"
        max="9999-12-31T23:59"
        ref={show}
        onChange={(e) => choose(e.currentTarget)}
      />
    </label>
  );
}

function Summary({ worker, isPast }: { worker: WorkerView; isPast: boolean }): JSX.Element | null {
  if (!worker.present) {
    return (
      <p class="notice">
        {isPast ? 'The worker did not exist then.' : 'The worker does not exist now. Its history stays.'}
      </p>
    );
  }
  return worker.readiness?.ready === false && worker.readiness.message ? (
    <p class="notice warn">{worker.readiness.message}</p>
  ) : null;
}

export function WorkerPage({ path, query }: { path: WorkerPath; query: Query }): JSX.Element {
  const { at } = query;
  const moment = Number.isNaN(Date.parse(at ?? '')) ? undefined : Date.parse(at ?? '');
  const answer = useAnswer(
    (api) =>
      Promise.all([
        api.get<WorkerView>(workerPath(path), { at }),
        api.get<Explanation>(`${workerPath(path)}/explain`, { at }),
      ]),
    at,
    path,
  );
  const [shown] = answer.data ?? [];

  return (
    <>
      <div class="heading">
        <h1>
          <span class="faint">{path.namespace} /</span> {path.name} {shown && <Readiness worker={shown} />}
        </h1>
        {at && (
          <p class="notice past">
            Showing {moment === undefined ? at : utc(moment)} UTC.{' '}
            <a href={linkWith({ at: undefined })}>Back to now</a>
          </p>
        )}
        <MomentField moment={moment} />
      </div>
      <Loaded answer={answer}>
        {([worker, explanation]) => (
          <>
            <Summary worker={worker} isPast={Boolean(at)} />
            <Timeline path={path} query={query} moment={moment} />
            <Grid worker={worker} explanation={explanation} moment={moment} />
            {!at && worker.versions.length > 0 && <WhatIf worker={worker} query={query} />}
            <Audit query={query} worker={path} />
          </>
        )}
      </Loaded>
    </>
  );
}
