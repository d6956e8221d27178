/** Reads the critic's reply, and holds its figures against the thresholds. */
import * as z from 'zod/mini';
import { tryJson } from '../../platform/fallback.ts';
import type { Verdict } from '../../protocol/review.ts';

export interface Thresholds {
  minTotal: number;
  minCorrectness: number;
  minCompleteness: number;
  maxIssueSeverity: number;
}

const text = z.catch(z.string(), '');

function figure(highest: number): z.ZodMiniType<number> {
  const quoted = z.pipe(z.string().check(z.regex(/^\d+(\.\d+)?$/)), z.transform(Number));

  return z.pipe(z.union([z.number(), quoted]), z.number().check(z.nonnegative(), z.maximum(highest)));
}

const score = figure(25);

const replySchema = z.object({
  ok: z.boolean(),
  summary: text,
  scores: z.object({ correctness: score, completeness: score, code_quality: score, best_practices: score }),
  issues: z.nullish(
    // An issue whose weight cannot be read must not slip under the threshold.
    z.array(
      z.object({
        type: text,
        location: text,
        evidence: text,
        critique: text,
        severity: z.catch(figure(1), 1),
      }),
    ),
  ),
  revise_directives: z.nullish(z.array(z.string())),
});

const UNREADABLE: Verdict = {
  ok: false,
  summary: "The critic's reply was empty or could not be read as a verdict.",
  scores: { correctness: 0, completeness: 0, codeQuality: 0, bestPractices: 0 },
  total: 0,
  issues: [],
  directives: [],
  shortfalls: [],
  isUnreadable: true,
};

function parse(json: string): z.infer<typeof replySchema> | undefined {
  return replySchema.safeParse(tryJson(json)).data;
}

/** Words may surround a fenced verdict, but there must be only one: a second could be quoted from the patch. */
function findVerdict(reply: string): z.infer<typeof replySchema> | undefined {
  const fences = [...reply.matchAll(/^ *```(?:json)?[ \t]*\r?\n([\s\S]*?)^ *```/gim)];
  const fenced = fences.flatMap(([, json = '']) => parse(json) ?? []);

  return (
    parse(reply.trim().replace(/^```(json)?|```$/gi, '')) ?? (fenced.length === 1 ? fenced[0] : undefined)
  );
}

export function readVerdict(reply: string, thresholds: Thresholds): Verdict {
  const found = findVerdict(reply);

  if (!found) {
    return UNREADABLE;
  }

  const {
    correctness,
    completeness,
    code_quality: codeQuality,
    best_practices: bestPractices,
  } = found.scores;
  const total = correctness + completeness + codeQuality + bestPractices;
  const issues = found.issues ?? [];
  const severity = issues.reduce((worst, issue) => Math.max(worst, issue.severity), 0);
  const under = (name: string, value: number, least: number): string[] =>
    value < least ? [`${name} is ${value}, below ${least}.`] : [];
  const shortfalls = [
    ...under('The total score', total, thresholds.minTotal),
    ...under('Correctness', correctness, thresholds.minCorrectness),
    ...under('Completeness', completeness, thresholds.minCompleteness),
    ...(severity > thresholds.maxIssueSeverity
      ? [`An issue has severity ${severity}, above ${thresholds.maxIssueSeverity}.`]
      : []),
  ];

  return {
    ok: found.ok && shortfalls.length === 0,
    summary: found.summary,
    scores: { correctness, completeness, codeQuality, bestPractices },
    total,
    issues,
    directives: found.revise_directives?.filter((directive) => directive.trim() !== '') ?? [],
    shortfalls,
  };
}
