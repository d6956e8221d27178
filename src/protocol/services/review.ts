export interface ReviewIssue {
  /** Logical, Syntax, Performance, Security or Style. */
  type: string;
  /** `file:line`. */
  location: string;
  evidence: string;
  critique: string;
  /** From 0 to 1. */
  severity: number;
}

/** What the critic made of a patch. Its texts come from a model. */
export interface Verdict {
  /** The critic passed the patch, and its figures meet the mode's thresholds. */
  ok: boolean;
  summary: string;
  /** Each from 0 to 25. All are 0 when the reply could not be read. */
  scores: { correctness: number; completeness: number; codeQuality: number; bestPractices: number };
  /** The sum of the scores. */
  total: number;
  issues: ReviewIssue[];
  directives: string[];
  /** One sentence for each threshold that the figures miss. */
  shortfalls: string[];
  /** The reply was empty or no verdict, which counts as a demand to revise. */
  isUnreadable?: true;
}

export type ReviewService = Record<never, never>;
