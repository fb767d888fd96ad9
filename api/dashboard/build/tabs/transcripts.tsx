import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useRef, useState } from 'react';
import { useSearchParams } from 'wouter';
import type { Build } from '../../../../core/domain/build.js';
import { grouped } from '../../../../core/report/wording.js';
import { Field, optionsOf } from '../../parts/form.js';
import { Loaded } from '../../parts/loaded.js';
import { pollingFor, useSteps } from '../../queries.js';
import { api } from '../../session.js';
import { Entry } from './transcript-entry.js';

const PAGE = 20;

function Transcript({ build, step }: { build: Build; step: string }): ReactNode {
  const [from, setFrom] = useState(0);
  const list = useRef<HTMLOListElement>(null);
  const page = useQuery({
    queryKey: ['transcript', build.id, step, from],
    queryFn: () => api().transcript(build.id, step, { after: from - 1, limit: PAGE }),
    placeholderData: (earlier) => earlier,
    gcTime: 10_000,
    // Only the last page of an unfinished step can grow.
    refetchInterval: ({ state: { data } }) =>
      !!data && data.total <= from + PAGE && data.entries.at(-1)?.type !== 'finished' && pollingFor(build, 3000),
  });

  const turner = (label: string, to: number, disabled: boolean): ReactNode => (
    <button
      disabled={disabled}
      onClick={() => {
        setFrom(to);
        list.current?.scrollIntoView();
      }}
    >
      {label}
    </button>
  );

  return (
    <Loaded query={page} what="the transcript">
      {({ entries, total }) => {
        const lastPage = Math.floor((total - 1) / PAGE) * PAGE;
        return (
          <>
            <ol ref={list} className="entries" aria-busy={page.isPlaceholderData}>
              {entries.map((entry) => (
                <Entry key={entry.id} entry={entry} />
              ))}
            </ol>
            {total > PAGE && (
              <div className="row pager">
                {turner('First', 0, from === 0)}
                {turner('Earlier', from - PAGE, from === 0)}
                {turner('Later', from + PAGE, from === lastPage)}
                {turner('Last', lastPage, from === lastPage)}
                <span className="quiet">
                  {grouped(from + 1)} to {grouped(Math.min(total, from + PAGE))} of {grouped(total)}
                </span>
              </div>
            )}
          </>
        );
      }}
    </Loaded>
  );
}

export function Transcripts({ build }: { build: Build }): ReactNode {
  const [search, setSearch] = useSearchParams();
  const list = useSteps(build);
  return (
    <Loaded query={list} what="the steps">
      {({ steps }) => {
        const keys = steps.map(({ key }) => key);
        // Not the latest, which would change under the reader.
        const step = keys.find((key) => key === search.get('step')) ?? keys[0];
        if (!step) return <p>No agent has begun.</p>;
        return (
          <>
            <div className="picker">
              <Field label="Step">
                <select value={step} onChange={({ target }) => setSearch({ step: target.value })}>
                  {optionsOf(keys)}
                </select>
              </Field>
            </div>
            <Transcript key={step} build={build} step={step} />
          </>
        );
      }}
    </Loaded>
  );
}
