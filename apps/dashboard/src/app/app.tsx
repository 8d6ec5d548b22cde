import type { JSX } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { ApiClient, type Connection, ConnectionContext, useLive } from '../api.js';
import { Audit } from '../audit/audit.js';
import { Fleet } from '../fleet/fleet.js';
import { type Place, usePlace, workerOf } from '../location.js';
import { Empty } from '../parts.js';
import { SignIn } from './sign-in.js';
import { ThemeSwitch } from './theme.js';
import { WorkerPage } from '../worker/worker-page.js';

const TOKEN = 'slipway-token';

function View({ place }: { place: Place }): JSX.Element {
  const worker = workerOf(place);
  if (worker) return <WorkerPage key={place.path} path={worker} query={place.query} />;
  if (place.path === '/') return <Fleet query={place.query} />;
  if (place.path !== '/audit') return <Empty>There is no such page.</Empty>;
  return (
    <>
      <h1>Audit</h1>
      <Audit query={place.query} />
    </>
  );
}

export function App(): JSX.Element {
  const place = usePlace();
  const [token, setToken] = useState(() => sessionStorage.getItem(TOKEN) ?? undefined);
  /** Set while a token is needed; it says what was wrong with the last one, if there was one. */
  const [refusal, setRefusal] = useState<string>();
  const connection = useMemo(
    (): Connection => ({
      api: new ApiClient(new URL('.', location.href).href, token),
      listeners: new Set(),
      onRefused(error) {
        sessionStorage.removeItem(TOKEN);
        setRefusal(token ? error.message : '');
      },
    }),
    [token],
  );
  const signedOut = refusal !== undefined;
  const live = useLive(connection, !signedOut);

  useEffect(() => {
    const subject = workerOf(place)?.name ?? (place.path === '/audit' ? 'Audit' : 'Fleet');
    document.title = `${subject} · Slipway`;
  }, [place.path]);

  function changeToken(next: string | undefined): void {
    if (next) sessionStorage.setItem(TOKEN, next);
    else sessionStorage.removeItem(TOKEN);
    setToken(next);
    setRefusal(next ? undefined : '');
  }

  const tab = (path: string, text: string): JSX.Element => (
    <a href={`#${path}`} aria-current={place.path === path ? 'page' : undefined}>
      {text}
    </a>
  );
  return (
    <ConnectionContext.Provider value={connection}>
      <header class="top">
        <span class="brand">
          <img src="assets/icon.svg" alt="" /> Slipway
        </span>
        <nav aria-label="Main">
          {tab('/', 'Fleet')}
          {tab('/audit', 'Audit')}
          <a href="docs">API</a>
        </nav>
        {!signedOut && (
          <span role="status" class={`dot ${live ? 'good' : 'warn'}`}>
            {live ? 'Live' : 'Connecting'}
          </span>
        )}
        <ThemeSwitch />
        {token && !signedOut && <button onClick={() => changeToken(undefined)}>Sign out</button>}
      </header>
      <main>{signedOut ? <SignIn refusal={refusal} onToken={changeToken} /> : <View place={place} />}</main>
    </ConnectionContext.Provider>
  );
}
