import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { dollars, plural } from '../../../core/domain/text.js';
import type { BuildPage, BuildQuery, BuildRow } from '../../schemas.js';
import { Loaded } from '../parts/loaded.js';
import { PageTitle, Stamp } from '../parts/marks.js';
import { api } from '../session.js';
import { moment, standingOf } from '../words.js';
import { FILTER_NAMES, Filters } from './filters.js';

const MOST_TAGS = 6;
const TYPING_PAUSE_MS = 200;

const useBuilds = (query: Partial<BuildQuery>): UseQueryResult<BuildPage> =>
  useQuery({
    queryKey: ['builds', query],
    async queryFn({ signal }) {
      // A search reads every build, so it waits for a pause in the typing.
      if (query.q) await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
      signal.throwIfAborted();
      return api().list(query);
    },
    placeholderData: keepPreviousData,
    refetchInterval: 4000,
  });

function WaitingBuilds(): ReactNode {
  const waiting = useBuilds({ status: 'waiting', limit: MOST_TAGS + 1 });
  return (
    <Loaded query={waiting} what="the builds that wait">
      {({ builds }) =>
        builds.length === 0 ? (
          <p className="quiet">No build waits for a person.</p>
        ) : (
          <section className="stack" aria-labelledby="waiting">
            <h2 id="waiting">Waiting for a person</h2>
            <div className="rack">
              {builds.slice(0, MOST_TAGS).map((build) => (
                <Link key={build.id} href={`/builds/${build.id}`} className="tag">
                  <span className="reason">{standingOf(build)}</span>
                  <b className="clamped">{build.title}</b>
                  <span className="quiet">
                    Since {moment(build.waitingSince ?? build.updatedAt)}, {dollars(build.costUsd)} spent
                  </span>
                </Link>
              ))}
            </div>
            {builds.length > MOST_TAGS && <Link href="/?status=waiting">More are waiting: see them all</Link>}
          </section>
        )
      }
    </Loaded>
  );
}

const Row = ({ build }: { build: BuildRow }): ReactNode => (
  <li>
    <div className="what">
      <Link href={`/builds/${build.id}`}>{build.title}</Link>
      <div className="quiet">
        {moment(build.createdAt)}, {build.team !== 'default' && `team ${build.team}, `}
        {plural(build.roundCount, 'round')}
      </div>
    </div>
    <span>
      <span className={`standing is-${build.status}`}>{standingOf(build)}</span>
    </span>
    <span>
      <Stamp verdict={build.verdict} />
    </span>
    <span className="number">{dollars(build.costUsd)}</span>
  </li>
);

export function BuildsPage(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const filter = Object.fromEntries([...search].filter(([name]) => FILTER_NAMES.includes(name)));
  const filtered = Object.keys(filter).length > 0;
  const cursor = search.get('cursor') ?? undefined;
  const page = useBuilds({ ...filter, cursor });

  function turnTo(next?: string): void {
    setSearch(next ? { ...filter, cursor: next } : filter);
    scrollTo(0, 0);
  }

  const nothing = filtered ? (
    <p>
      No build matches. <Link href="/">Clear the filters</Link>
    </p>
  ) : (
    <p>
      No builds yet. <Link href="/new">Describe an app</Link>, and follow here how it is planned, built and proven.
    </p>
  );

  return (
    <>
      <PageTitle>Builds</PageTitle>
      {!cursor && filter.status !== 'waiting' && <WaitingBuilds />}
      <section className="sheet stack" aria-label="All builds">
        <Filters />
        <Loaded query={page} what="builds">
          {({ builds, next }) => (
            <div className="stack" aria-busy={page.isPlaceholderData}>
              {builds.length === 0 ? (
                nothing
              ) : (
                <ul className="builds">
                  {builds.map((build) => (
                    <Row key={build.id} build={build} />
                  ))}
                </ul>
              )}
              <div className="row">
                {cursor && <button onClick={() => turnTo()}>Newest</button>}
                {next && <button onClick={() => turnTo(next)}>Older</button>}
              </div>
            </div>
          )}
        </Loaded>
      </section>
    </>
  );
}
