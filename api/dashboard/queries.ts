// What more than one view reads, and how fresh it is kept. Polling stops while a tab is hidden.
import { useQuery, type UseQueryOptions, type UseQueryResult } from '@tanstack/react-query';
import { useSearchParams } from 'wouter';
import type { Build } from '../../core/domain/build.js';
import type { Round } from '../../core/domain/round.js';
import { hasEnded } from '../../core/domain/state.js';
import type { Brief, Me, StepList } from '../schemas.js';
import { api } from './session.js';

export const meQuery: UseQueryOptions<Me> = { queryKey: ['me'], queryFn: () => api().me(), staleTime: Infinity };

export const pollingFor = (build: Build | undefined, ms: number): number | false =>
  !!build && !hasEnded(build.status) && ms;

export const buildQuery = (id: string): UseQueryOptions<Build> => ({
  queryKey: ['build', id],
  queryFn: () => api().build(id),
  refetchInterval: ({ state }) => pollingFor(state.data, 1500),
});

/** A graded round never changes. */
export const roundQuery = (id: string, number: number): UseQueryOptions<Round> => ({
  queryKey: ['round', id, number],
  queryFn: () => api().round(id, number),
  staleTime: Infinity,
});

/** Read again with each change of the build's state. Only while it runs may the earlier one stand in meanwhile. */
export const useBrief = ({ id, updatedAt, card }: Build): UseQueryResult<Brief> =>
  useQuery<Brief>({
    queryKey: ['brief', id, updatedAt],
    queryFn: () => api().brief(id),
    placeholderData: (earlier) => (card?.reason === 'approval' ? undefined : earlier),
    gcTime: 10_000,
  });

export const useSteps = (build: Build): UseQueryResult<StepList> =>
  useQuery({
    queryKey: ['steps', build.id],
    queryFn: () => api().steps(build.id),
    refetchInterval: pollingFor(build, 5000),
  });

/** The round that the address names, else the one that shipped, else the latest. */
export function useChosenRound({ rounds, shippedCommit, bestRound }: Build): number | undefined {
  const [search] = useSearchParams();
  const named = rounds.find(({ number }) => String(number) === search.get('round'))?.number;
  return named ?? ((shippedCommit && bestRound) || rounds.at(-1)?.number);
}
