import type { Say } from '../i18n/language.ts';
import { BananaError } from './errors.ts';

const MAX_ATTEMPTS = 8;

export interface AttemptsRequest {
  count: number;
  /** Each `model` or `provider/model`, taken in turn. */
  models?: string[];
  /** The command that they must pass, in place of the chat's own check. */
  check?: string;
  /** What the critic judges them against, where that is not the prompt. */
  issue?: string;
}

export function requireValidAttempts({ count, models = [] }: AttemptsRequest, say: Say): void {
  if (!Number.isInteger(count) || count < 1 || count > MAX_ATTEMPTS) {
    throw new BananaError(
      'invalid_input',
      say('The number of attempts must be from 1 to {0}.', MAX_ATTEMPTS),
    );
  }

  if (models.length > count) {
    throw new BananaError(
      'invalid_input',
      say('There are more models than attempts. Ask for {0} attempts.', models.length),
    );
  }
}

/** The keys are those of the NDJSON marker, which is this as it is. */
export interface AttemptReport {
  /** From 1. */
  attempt: number;
  model: string;
  outcome: 'done' | 'failed' | 'interrupted';
  error?: string;
  /** Null when there is no check, or it was not run. */
  check_passed: boolean | null;
  /** Out of 100. Null when the critic was not asked, or gave no verdict. */
  critic_score: number | null;
  critic_passed: boolean | null;
  /** What the critic objects to, when it did not pass. */
  critic_feedback?: string;
  /** The tests, and the files that set up the check, which the attempt changed. */
  changed_tests: string[];
  files_changed: number;
  lines_added: number;
  lines_removed: number;
  /** In US dollars. Null when a price is not known. */
  cost: number | null;
  cost_is_estimate?: true;
  /** The absolute path of its patch. Null when it changed nothing that a patch may hold. */
  patch: string | null;
  /** The absolute path of its worktree, where that holds work which the patch does not. */
  worktree?: string;
}

export interface AttemptsReport {
  winner: number | null;
  /** Whether the winner's changes are now in the workspace. */
  applied: boolean;
  check: string | null;
  attempts: AttemptReport[];
}
