import { useMutation, useQuery } from '@tanstack/react-query';
import { type ReactNode, useRef, useState } from 'react';
import { Link, useLocation, useSearchParams } from 'wouter';
import type { BuildRequest, BuildRequestInput } from '../../../core/domain/request.js';
import { Field, onSubmit } from '../parts/form.js';
import { Loaded, Problem } from '../parts/loaded.js';
import { PageTitle } from '../parts/marks.js';
import { buildQuery } from '../queries.js';
import { api } from '../session.js';
import { Attachments } from './attachments.js';
import { chosenOptions, Options } from './options.js';

/** The same request keeps its key, so sending it again after a lost answer pays for no second build. */
function useIdempotencyKey(): (request: BuildRequestInput) => string {
  const last = useRef({ sent: '', key: '' });
  return (request) => {
    const sent = JSON.stringify(request);
    // `randomUUID` is missing where the dashboard is served without TLS.
    if (sent !== last.current.sent) last.current = { sent, key: crypto.getRandomValues(new Uint32Array(4)).join('-') };
    return last.current.key;
  };
}

const Origin = ({ id }: { id: string }): ReactNode => (
  <Loaded query={useQuery(buildQuery(id))} what="the earlier build">
    {({ title }) => (
      <p>
        Starts from the repository of <Link href={`/builds/${id}`}>{title}</Link>, and must keep what was proven there.
      </p>
    )}
  </Loaded>
);

export function NewBuildPage(): ReactNode {
  const from = useSearchParams()[0].get('from') || undefined;
  const [, navigate] = useLocation();
  const [attachments, setAttachments] = useState<BuildRequest['attachments']>([]);
  const offer = useQuery({ queryKey: ['offer'], queryFn: () => api().models(), staleTime: Infinity });
  const keyFor = useIdempotencyKey();
  const start = useMutation({
    mutationFn: (request: BuildRequestInput) => api().start(request, keyFor(request)),
    onSuccess: ({ id }) => navigate(`/builds/${id}`),
  });
  return (
    <>
      <PageTitle>{from ? 'Follow up' : 'New build'}</PageTitle>
      {from && <Origin id={from} />}
      <form
        className="sheet stack roomy order"
        onSubmit={onSubmit((entered) =>
          start.mutate({ ...chosenOptions(entered), prompt: entered.text('prompt') ?? '', attachments, from }),
        )}
      >
        <Field
          label={from ? 'What should change?' : 'What should it build?'}
          hint="A sentence is enough; a long brief is welcome."
        >
          <textarea name="prompt" rows={6} required autoFocus />
        </Field>
        <Attachments value={attachments} onChange={setAttachments} />
        <Loaded query={offer} what="the options">
          {(offered) => <Options offer={offered} />}
        </Loaded>
        <Problem error={start.error} />
        <div>
          <button className="primary" disabled={start.isPending || !offer.data}>
            {start.isPending ? 'Starting…' : 'Start the build'}
          </button>
        </div>
      </form>
    </>
  );
}
