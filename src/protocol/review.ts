import type { Receipt } from './receipt.ts';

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

export interface TaskReviewOptions {
  /** What the patch is judged against. */
  task: string;
  maxRounds?: number;
  /** Whether to ask again when `repo/` has no patch. */
  nudges: boolean;
  /** A further file for the patch, from the current directory. */
  patchOut?: string;
  /** The work is the best of several attempts, which the critic has ranked already. */
  isRanked: boolean;
}

/** `cut_short` is a time limit: the model may yet do the work. */
export type TurnEnding = 'clean' | 'cut_short' | 'failed';

export type ReviewStep =
  /** `bytes` and `files` are the diff's. `size` is that of the patch file, which an empty diff leaves alone. */
  | { kind: 'patch'; bytes: number; files: number; wrote: boolean; size: number }
  | { kind: 'no_patch_source'; reason: 'no_repo_dir' | 'no_git' }
  | { kind: 'patch_failed'; step: 'add' | 'diff'; error: string }
  | { kind: 'nudge'; attempt: number; max: number }
  | { kind: 'verdict'; round: number; verdict: Verdict; feedback: string }
  | { kind: 'stalled'; round: number; stalledRounds: number }
  | { kind: 'critic_failed'; round: number; error: string }
  | { kind: 'rounds_spent'; round: number }
  | { kind: 'skipped'; reason: string };

export interface FollowUp {
  kind: 'nudge' | 'revision';
  text: string;
}

export interface ReviewOutcome {
  /** One for all the turns and reviews. */
  receipt?: Receipt;
  /** The user's `check`, when its last run failed. */
  failedCheck?: string;
}
