import { z } from 'zod';

const Score = z.number().min(0).max(10);

export const Rubric = z.object({
  id: z.string(),
  name: z.string().min(1),
  /** Relative to the other rubrics of the same preset; weights need not add up to anything. */
  weight: z.number().positive(),
  /** A score under this fails the round, whatever the other scores. */
  threshold: Score,
  /** What is judged, in Markdown. */
  text: z.string().min(1),
  /** Scored examples, in Markdown. */
  examples: z.string(),
});
export type Rubric = z.infer<typeof Rubric>;

/** The rubrics for one kind of app. */
export const Preset = z.object({
  id: z.string(),
  /** A weighted mean under this turns a PASS into a WARN. */
  target: Score,
  rubrics: z.array(Rubric).min(1),
});
export type Preset = z.infer<typeof Preset>;
