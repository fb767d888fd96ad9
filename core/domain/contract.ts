import { z } from 'zod';
import { type Feature, Prose, repeated, ShortId } from './spec.js';

export const Criterion = z.object({
  id: ShortId,
  feature: ShortId.describe('The id of the feature that it tests.'),
  behavior: Prose.describe('One thing that the running app does, with the exact outcome.'),
  verify: Prose.describe('The steps by which someone who drives the app tells pass from fail.'),
  replaces: z
    .array(ShortId)
    .optional()
    .describe('Only in a follow-up: inherited criteria that the request makes obsolete.'),
});
export type Criterion = z.infer<typeof Criterion>;

export const Proposal = z.object({ criteria: z.array(Criterion) });
export type Proposal = z.infer<typeof Proposal>;

export const Review = z.object({
  accept: z.boolean(),
  objections: z.array(Prose).default([]).describe('Each names a criterion or a gap, and the change that settles it.'),
});
export type Review = z.infer<typeof Review>;

export const Contract = z.object({ sprint: z.int(), criteria: z.array(Criterion), sha256: z.string() });
export type Contract = z.infer<typeof Contract>;

/** The feature that criteria name when a build has no spec. */
export const WHOLE_REQUEST: Feature = { id: 'F1', name: 'The request', stories: [] };

export function proposalProblems(
  criteria: Criterion[],
  known: { sprintFeatures: Feature[]; allFeatures: Feature[]; earlier: Criterion[]; inherited: Criterion[] },
): string[] {
  const among = (list: { id: string }[], id: string): boolean => list.some((item) => item.id === id);
  const uncovered = known.sprintFeatures.filter(({ id }) => !criteria.some(({ feature }) => feature === id));
  return [
    ...repeated([...known.earlier, ...criteria].map(({ id }) => id)).map(
      (id) => `The id ${id} is used twice in this build; number new criteria from ${nextCriterionId(known.earlier)}.`,
    ),
    ...criteria
      .filter(({ feature }) => !among(known.allFeatures, feature))
      .map(({ id, feature }) => `${id} names ${feature}, which is not a feature id.`),
    ...criteria
      .flatMap(({ replaces = [] }) => replaces.filter((id) => !among(known.inherited, id)))
      .map((id) => `${id} cannot be replaced: only criteria inherited from an earlier build can.`),
    ...uncovered.map(({ id, name }) => `Feature ${id} (${name}) has no criterion.`),
  ];
}

export function nextCriterionId(earlier: Criterion[], offset = 0): string {
  const highest = Math.max(0, ...earlier.map(({ id }) => Number(/^C(\d{1,9})$/.exec(id)?.[1] ?? 0)));
  return `C${highest + 1 + offset}`;
}

/** The contract of a build that negotiates none: a criterion for each story, or one for the whole request. */
export function impliedCriteria(features: Feature[] | undefined, prompt: string, earlier: Criterion[]): Criterion[] {
  const request = prompt.length <= 1000 ? prompt : 'Everything that the request asks for works.';
  return (features ?? [{ ...WHOLE_REQUEST, stories: [request] }])
    .flatMap(({ id, stories }) => stories.map((behavior) => ({ feature: id, behavior })))
    .map((story, at) => ({
      id: nextCriterionId(earlier, at),
      ...story,
      verify: 'Do all of it in the running app, as a user would.',
    }));
}

export const inForce = (criteria: Criterion[]): Criterion[] =>
  criteria.filter(({ id }) => !criteria.some(({ replaces }) => replaces?.includes(id)));

export const criteriaMarkdown = (criteria: Criterion[]): string =>
  criteria
    .map(({ id, feature, behavior, verify, replaces }) => {
      const replaced = replaces?.length ? `, replaces ${replaces.join(', ')}` : '';
      return `- ${id} (${feature}${replaced}): ${behavior}\n  Verify: ${verify}`;
    })
    .join('\n');
