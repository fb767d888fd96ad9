import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { Link, useSearch } from 'wouter';
import type { Build } from '../../../core/domain/build.js';
import { hasEnded } from '../../../core/domain/state.js';
import { dollars } from '../../../core/domain/text.js';
import { ApiError } from '../../client.js';
import { Loaded } from '../parts/loaded.js';
import { PageTitle, Stamp } from '../parts/marks.js';
import { buildQuery } from '../queries.js';
import { standingOf } from '../words.js';
import { Card } from './card.js';
import { Controls } from './controls.js';
import { Outcome } from './decision-parts.js';
import { PunchCard } from './punch-card.js';
import { Activity } from './tabs/activity.js';
import { Changes } from './tabs/changes.js';
import { Contract } from './tabs/contract.js';
import { Cost } from './tabs/cost.js';
import { Scores } from './tabs/scores.js';
import { Spec } from './tabs/spec.js';
import { Transcripts } from './tabs/transcripts.js';
import { Takeaways } from './takeaways.js';
import { useDecisions } from './use-decisions.js';

const TABS = Object.entries({ Activity, Spec, Contract, Scores, Changes, Cost, Transcripts }).map(([name, View]) => ({
  name,
  View,
  path: name.toLowerCase(),
}));

function Tabs({ build, tab }: { build: Build; tab?: string }): ReactNode {
  // Chosen once: the view must not change under the reader when the build moves on.
  const [first] = useState(build.rounds.length > 0 && build.status !== 'running' ? 'contract' : 'activity');
  const current = TABS.find(({ path }) => path === tab) ?? TABS.find(({ path }) => path === first);
  const search = useSearch();

  // A link to a round or a step lies above the tabs, which on a phone are then out of sight.
  const tabs = useRef<HTMLElement>(null);
  useEffect(() => {
    if (tab) tabs.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }, [tab, search]);

  return (
    <div>
      <nav ref={tabs} className="tabs" aria-label="Records">
        {TABS.map(({ name, path }) => (
          <Link
            key={path}
            href={`/builds/${build.id}/${path}${search && `?${search}`}`}
            aria-current={path === current?.path ? 'page' : undefined}
          >
            {name}
          </Link>
        ))}
      </nav>
      {current && (
        <section className="sheet stack roomy records" aria-labelledby="records">
          <h2 id="records" className="unseen">
            {current.name}
          </h2>
          <current.View build={build} />
        </section>
      )}
    </div>
  );
}

function Heading({ build }: { build: Build }): ReactNode {
  return (
    <header className="stack heading">
      <div className="row">
        <PageTitle>{build.title}</PageTitle>
        {hasEnded(build.status) && <Stamp verdict={build.verdict} />}
      </div>
      {!build.card && (
        <p className="row">
          <b className={`standing is-${build.status}`} aria-live="polite">
            {standingOf(build)}
          </b>
          <span>
            {dollars(build.costUsd)} of {dollars(build.budgetUsd)}
          </span>
          <span className="quiet">{build.models.generator}</span>
          {build.from && <Link href={`/builds/${build.from}`}>The build that it follows</Link>}
          {build.parent && <Link href={`/?${new URLSearchParams({ parent: build.parent })}`}>{build.parent}</Link>}
        </p>
      )}
      {build.status === 'failed' && <p>Its workflow ended without a result, as when it is terminated in Temporal.</p>}
    </header>
  );
}

export function BuildPage({ id, tab }: { id: string; tab?: string }): ReactNode {
  const query = useQuery(buildQuery(id));
  const decisions = useDecisions(id, query.data?.card?.wait);
  if (query.error instanceof ApiError && query.error.status === 404) {
    return (
      <>
        <PageTitle>No such build</PageTitle>
        <p>
          It was deleted, or belongs to another team than this token's. <Link href="/">See all builds</Link>
        </p>
      </>
    );
  }
  return (
    <Loaded query={query} what="the build">
      {(build) => (
        <>
          <Heading build={build} />
          {build.card ? (
            <Card key={build.card.wait} build={build} card={build.card} decisions={decisions} />
          ) : (
            <PunchCard build={build} />
          )}
          {!build.card && !hasEnded(build.status) && <Controls build={build} decisions={decisions} />}
          <Outcome decisions={decisions} />
          <Takeaways build={build} />
          <Tabs build={build} tab={tab} />
        </>
      )}
    </Loaded>
  );
}
