import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Warning, WorkerView } from '#contracts';
import type { Answer } from './api.js';
import { change } from './location.js';

export {
  actorName,
  age,
  describeActor,
  describeEvent,
  describeValue,
} from '../../../libs/contracts/src/rest/wording.js';

interface Children {
  children: ComponentChildren;
}

export function Empty({ children }: Children): JSX.Element {
  return <p class="empty">{children}</p>;
}

export function Loaded<T>({
  answer,
  children,
}: {
  answer: Answer<T>;
  children: (data: T) => ComponentChildren;
}): JSX.Element {
  if (answer.error) {
    return (
      <p role="alert" class="notice bad">
        {answer.error.message} <button onClick={answer.retry}>Try again</button>
      </p>
    );
  }
  return answer.data === undefined ? <Empty>Loading…</Empty> : <>{children(answer.data)}</>;
}

export function Card({
  title,
  tools,
  children,
}: Children & { title: string; tools?: ComponentChildren }): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {tools}
      </header>
      {children}
    </section>
  );
}

export function Table({ headings, children }: Children & { headings: ComponentChildren[] }): JSX.Element {
  return (
    <div class="scroll">
      <table>
        <thead>
          <tr>
            {headings.map((heading) => (
              <th scope="col">{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** A status, state, action or outcome, coloured by the stylesheet. */
export function Tag({ of, children }: Partial<Children> & { of: string | null }): JSX.Element {
  return (
    <span class="tag" data-tone={of}>
      {children ?? of ?? 'Unknown'}
    </span>
  );
}

export function Readiness({ worker }: { worker: WorkerView }): JSX.Element {
  const { unreadable, present, deleting, readiness } = worker;
  if (unreadable) return <span class="dot bad">Unreadable</span>;
  if (!present) return <span class="dot">Absent</span>;
  if (deleting) return <span class="dot warn">Being deleted</span>;
  if (!readiness) return <span class="dot">Unknown</span>;
  return (
    <span class={`dot ${readiness.ready ? 'good' : 'warn'}`}>
      {readiness.ready ? 'Ready' : readiness.reason}
    </span>
  );
}

export function Warnings({ warnings }: { warnings: Warning[] }): JSX.Element {
  return (
    <>
      {warnings.map(({ template, message }) => (
        <p class="notice warn">
          <strong>{template}</strong>: {message}
        </p>
      ))}
    </>
  );
}

interface ChoiceProps {
  label: string;
  /** The parameter of the URL that it sets. */
  name: string;
  value: string | undefined;
  options: readonly string[];
  unset: string;
}

export function Choice({ label, name, value = '', options, unset }: ChoiceProps): JSX.Element {
  return (
    <label>
      {label}
      <select
        value={value}
        onChange={(event) => change({ [name]: event.currentTarget.value, cursor: undefined })}
      >
        <option value="">{unset}</option>
        {[...new Set([...options, value])].filter(Boolean).map((option) => (
          <option key={option}>{option}</option>
        ))}
      </select>
    </label>
  );
}

/** Every time on the page is in UTC, as in the API and in logs. */
export function utc(time: string | number): string {
  return new Date(time).toISOString().slice(0, 19).replace('T', ' ');
}

export function useNow(): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => tick(Date.now()), 5000);
    return () => clearInterval(timer);
  }, []);
  return Date.now();
}
