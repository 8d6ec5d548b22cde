import type { JSX } from 'preact';
import { useState } from 'preact/hooks';

interface Props {
  refusal: string;
  onToken: (token: string) => void;
}

export function SignIn({ refusal, onToken }: Props): JSX.Element {
  const [token, setToken] = useState('');
  function submit(event: Event): void {
    event.preventDefault();
    onToken(token.trim());
  }
  return (
    <form class="card sign-in" onSubmit={submit}>
      <h1>Sign in</h1>
      <p>
        Paste a Kubernetes token, such as one from <code>kubectl create token</code>. You will see the
        namespaces in which it may get WorkerDeployments. It is kept until this tab closes.
      </p>
      <label>
        Token
        <input type="password" required autocomplete="off" onInput={(e) => setToken(e.currentTarget.value)} />
      </label>
      {refusal && (
        <p role="alert" class="notice bad">
          {refusal}
        </p>
      )}
      <button class="primary">Sign in</button>
    </form>
  );
}
