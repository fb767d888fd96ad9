import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';

export const Problem = ({ error, children }: { error: Error | null; children?: ReactNode }): ReactNode =>
  error && (
    <p className="problem" role="alert">
      {error.message} {children}
    </p>
  );

interface LoadedProps<T> {
  query: UseQueryResult<T>;
  what: string;
  children: (data: T) => ReactNode;
}

/** A query's three states. What was read before an error stays, marked as old. */
export function Loaded<T>({ query, what, children }: LoadedProps<T>): ReactNode {
  return (
    <>
      <Problem error={query.error}>
        {query.data !== undefined && 'What follows may be out of date. '}
        <button className="link" onClick={() => void query.refetch()}>
          Try again
        </button>
      </Problem>
      {query.isPending && (
        <p className="quiet" role="status">
          Loading {what}…
        </p>
      )}
      {query.data !== undefined && children(query.data)}
    </>
  );
}
