import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Field, onSubmit } from './parts/form.js';
import { Problem } from './parts/loaded.js';
import { PageTitle } from './parts/marks.js';
import { api, isRefusal, setToken } from './session.js';

const REFUSED = new Error('The service does not know that token. Copy it again, or ask its operator for a new one.');

export function SignIn({ refused }: { refused: boolean }): ReactNode {
  const attempt = useMutation({
    mutationFn: (token: string) => api(token).me(),
    onSuccess: (_me, token) => setToken(token),
  });
  const wrong = attempt.isIdle ? refused : isRefusal(attempt.error);
  return (
    <form className="tag sign-in" onSubmit={onSubmit(({ text }) => attempt.mutate(text('token') ?? ''))}>
      <div className="stack">
        <PageTitle>Sign in</PageTitle>
        <Field
          label="Token"
          hint="Your team's, or the operator's: AUTOBUILD_TOKEN, else the file AUTOBUILD_HOME/token. This browser keeps it until you sign out."
        >
          <input name="token" type="password" autoComplete="current-password" required autoFocus />
        </Field>
        <Problem error={wrong ? REFUSED : attempt.error} />
        <button className="primary" disabled={attempt.isPending}>
          Sign in
        </button>
      </div>
    </form>
  );
}
