import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Build } from '../../../core/domain/build.js';
import { Download } from '../parts/files.js';
import { Problem } from '../parts/loaded.js';
import { meQuery } from '../queries.js';
import { api } from '../session.js';

/** Gives a link rather than opening a window: after a minute's install, the browser would block one. */
function Preview({ id }: { id: string }): ReactNode {
  const start = useMutation({ mutationFn: () => api().preview(id) });
  const stop = useMutation({ mutationFn: () => api().stopPreview(id), onSuccess: start.reset });
  if (!start.data) {
    return (
      <>
        <button aria-busy={start.isPending} onClick={() => start.isPending || start.mutate()}>
          {start.isPending ? 'Installing and starting the app…' : 'Preview the app'}
        </button>
        <Problem error={start.error} />
      </>
    );
  }
  const { url, accounts } = start.data;
  return (
    <>
      <a className="button primary" href={url} target="_blank" rel="noreferrer">
        Open the preview
      </a>
      <button onClick={() => stop.mutate()}>Stop it</button>
      {accounts && <p className="prose quiet">Test logins: {accounts}</p>}
      <Problem error={stop.error} />
    </>
  );
}

/** What can be opened, saved or started from a build. */
export function Takeaways({ build: { id, status, bestRound, run, costUsd } }: { build: Build }): ReactNode {
  const { data: me } = useQuery(meQuery);
  const graded = bestRound !== null;
  return (
    <div className="row takeaways">
      {run?.start && <Preview key={bestRound} id={id} />}
      {graded && (status === 'shipped' || status === 'abandoned') && (
        <Link className="button" href={`/new?from=${id}`}>
          Follow up
        </Link>
      )}
      {graded && (
        <Download name={`${id}.html`} get={() => api().report(id)}>
          Save the report
        </Download>
      )}
      {(graded || costUsd > 0) && (
        <Download name={`${id}.tar.gz`} get={() => api().archive(id)}>
          Save the source
        </Download>
      )}
      {graded && (
        <Download name={`${id}.bundle`} get={() => api().bundle(id)}>
          Save the git history
        </Download>
      )}
      {me?.temporalUrl && (
        <a href={`${me.temporalUrl.replace(/\/$/, '')}/${id}`} target="_blank" rel="noreferrer">
          Open in Temporal
        </a>
      )}
    </div>
  );
}
