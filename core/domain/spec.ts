import { z } from 'zod';
import { AppKind } from './work.js';

export const ShortId = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,39}$/, 'must be a short id without spaces, such as F1 or C12');
export const Prose = z.string().trim().min(1);

export const Feature = z.object({
  id: ShortId,
  name: Prose,
  stories: z.array(Prose).min(1).describe('What a user can do and then observe, one behaviour each.'),
});
export type Feature = z.infer<typeof Feature>;

export const Spec = z.object({
  title: Prose.max(120),
  summary: Prose.describe('Who it is for and what it does for them.'),
  kind: AppKind,
  designLanguage: z
    .string()
    .describe('Palette, type, layout and the signature element; for an API or CLI, its conventions.'),
  features: z.array(Feature).min(1),
  sprints: z.array(z.object({ goal: Prose, features: z.array(ShortId).min(1).describe('Feature ids.') })).min(1),
});
export type Spec = z.infer<typeof Spec>;

export const repeated = (ids: string[]): string[] => [...new Set(ids.filter((id, at) => ids.indexOf(id) !== at))];

export function specProblems({ features, sprints }: Spec): string[] {
  const ids = features.map((feature) => feature.id);
  const planned = sprints.flatMap((sprint) => sprint.features);
  return [
    ...repeated(ids).map((id) => `Two features have the id ${id}.`),
    ...planned.filter((id) => !ids.includes(id)).map((id) => `A sprint lists ${id}, which is not a feature.`),
    ...repeated(planned).map((id) => `Feature ${id} is listed twice in the sprints; it belongs to exactly one.`),
    ...ids.filter((id) => !planned.includes(id)).map((id) => `Feature ${id} is in no sprint.`),
  ];
}

export const asOneSprint = (spec: Spec): Spec => ({
  ...spec,
  sprints: [
    { goal: spec.sprints.map((sprint) => sprint.goal).join('; '), features: spec.features.map(({ id }) => id) },
  ],
});

export const featuresOf = (spec: Spec, sprint: number): Feature[] =>
  spec.features.filter(({ id }) => spec.sprints[sprint - 1]?.features.includes(id));

export function specMarkdown(spec: Spec): string {
  const features = spec.features.map(
    ({ id, name, stories }) => `### ${id} ${name}\n${stories.map((story) => `- ${story}`).join('\n')}`,
  );
  const sprints = spec.sprints.map(({ goal, features }, at) => `${at + 1}. ${goal} (${features.join(', ')})`);
  return [
    `# ${spec.title}`,
    spec.summary,
    `Kind of app: ${spec.kind}`,
    `## Design language\n${spec.designLanguage}`,
    `## Features\n${features.join('\n\n')}`,
    `## Sprints\n${sprints.join('\n')}`,
  ].join('\n\n');
}
