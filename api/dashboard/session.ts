// Who is signed in. The token stays in this origin's storage, so a link from a notification opens ready to decide.
import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import { ApiClient, ApiError } from '../client.js';

const STORED = 'autobuild.token';

interface Session {
  token: string | null;
  /** The service has just refused the token that was in use. */
  refused: boolean;
}

let session: Session = { token: localStorage.getItem(STORED), refused: false };
const listeners = new Set<() => void>();

export const isRefusal = (error: unknown): boolean => error instanceof ApiError && error.status === 401;

function onError(error: Error): void {
  if (session.token && isRefusal(error)) setToken(null, true);
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError }),
  mutationCache: new MutationCache({ onError }),
  defaultOptions: {
    queries: {
      networkMode: 'always',
      retry: (tries, error) => tries < 1 && error instanceof ApiError && (error.status === 0 || error.status >= 500),
    },
    // A decision made offline must fail now, and not be saved up until the phone is back.
    mutations: { networkMode: 'always' },
  },
});

export function setToken(token: string | null, refused = false): void {
  if (token) localStorage.setItem(STORED, token);
  else localStorage.removeItem(STORED);
  session = { token, refused };
  queryClient.clear();
  listeners.forEach((listener) => listener());
}

export const api = (token = session.token ?? ''): ApiClient => new ApiClient(location.origin, token);

function takeTokenFromAddress(): void {
  // A plus is part of a token, not a space.
  const token = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('token');
  if (token === null) return;
  history.replaceState(null, '', location.pathname + location.search);
  if (token) setToken(token);
}

/** Signs in from `#token=…`, and follows a sign-in or sign-out in another tab. */
export function watchForTokens(): void {
  takeTokenFromAddress();
  addEventListener('hashchange', takeTokenFromAddress);
  addEventListener('storage', ({ key, newValue }) => key === STORED && setToken(newValue));
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useSession = (): Session => useSyncExternalStore(subscribe, () => session);
