import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Build } from '../../../../core/domain/build.js';
import { durationText } from '../../../../core/domain/duration.js';
import { sumOf, TOKEN_CLASSES } from '../../../../core/domain/models.js';
import { dollars } from '../../../../core/domain/text.js';
import { exactDollars, grouped, percent, TOKEN_CLASS_WORDS } from '../../../../core/report/wording.js';
import type { Costs } from '../../../schemas.js';
import { Loaded } from '../../parts/loaded.js';
import { Table } from '../../parts/marks.js';
import { pollingFor } from '../../queries.js';
import { api } from '../../session.js';
import { moment } from '../../words.js';

function Chart({ points }: Costs): ReactNode {
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last?.costUsd) return null;
  const start = Date.parse(first.at);
  const span = Date.parse(last.at) - start || 1;
  // Steps, since cost arrives a reply at a time and a wait adds none.
  const steps = points.map(
    ({ at, costUsd }) => `H${(100 * (Date.parse(at) - start)) / span}V${100 - (100 * costUsd) / last.costUsd}`,
  );
  const line = `M0 100${steps.join('')}`;
  return (
    <figure className="chart quiet">
      <div className="axis">
        <span>{dollars(last.costUsd)}</span>
        <span>{dollars(last.costUsd / 2)}</span>
        <span>$0</span>
      </div>
      <svg
        viewBox="0 0 100 100"
        preserveAspectRatio="none"
        role="img"
        aria-label={`Cost over time, rising to ${dollars(last.costUsd)}`}
      >
        <path className="grid" d="M0 0H100M0 50H100M0 100H100" />
        <path className="area" d={`${line}V100Z`} />
        <path className="line" d={line} />
      </svg>
      <figcaption className="row spread">
        <span>{moment(first.at)}</span>
        <span>{moment(last.at)}</span>
      </figcaption>
    </figure>
  );
}

export function Cost({ build }: { build: Build }): ReactNode {
  const costs = useQuery({
    queryKey: ['costs', build.id, build.status],
    queryFn: () => api().costs(build.id),
    placeholderData: (earlier) => earlier,
    refetchInterval: pollingFor(build, 10_000),
  });
  if (build.usage.length === 0 && !build.heldUsd) return <p>Nothing has been spent.</p>;
  return (
    <>
      <p className="prose">
        The API billed <b>{dollars(build.costUsd)}</b> of a {dollars(build.budgetUsd)} cap, in{' '}
        {durationText(build.workedMs)} of the {durationText(build.timeLimitMs)} allowed. {percent(build.cacheHitRate)}{' '}
        of prompt tokens came from the cache.
        {build.heldUsd > 0 &&
          ` Calls that broke off may have cost up to ${dollars(build.heldUsd)} more, which counts against the cap.`}
      </p>
      <Loaded query={costs} what="the cost over time">
        {({ points }) => <Chart points={points} />}
      </Loaded>
      <Table label="Cost by role, model and token class">
        <thead>
          <tr>
            <th>Role and model</th>
            {['Calls', ...TOKEN_CLASSES.map((name) => TOKEN_CLASS_WORDS[name]), 'Total'].map((words) => (
              <th key={words} className="number">
                {words}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {build.usage.map(({ role, model, calls, usd, tokens }) => (
            <tr key={role + model}>
              <th scope="row">
                {role}
                <div className="quiet">{model}</div>
              </th>
              <td className="number">{grouped(calls)}</td>
              {TOKEN_CLASSES.map((name) => (
                <td key={name} className="number">
                  {exactDollars(usd[name])}
                  <div className="quiet">{grouped(tokens[name])} tokens</div>
                </td>
              ))}
              <td className="number">
                <b>{exactDollars(sumOf(usd))}</b>
              </td>
            </tr>
          ))}
        </tbody>
      </Table>
    </>
  );
}
