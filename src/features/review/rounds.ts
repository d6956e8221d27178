/** Decides what follows each turn of a task: a nudge, a review and a revision, or nothing. */

import type { ChatContext } from '../../engine/chat-context.ts';
import { productVariable } from '../../platform/environment.ts';
import { documentedCode, failureOf } from '../../protocol/errors.ts';
import type { FollowUp, ReviewStep, TaskReviewOptions, TurnEnding } from '../../protocol/review.ts';
import type { Ledger } from './ledger.ts';
import { dossierPartsOf, type Patch } from './patch.ts';
import { budgetFor, reviewPatch } from './review.ts';
import { repoOf } from './run-patch.ts';
import { isCriticWanted } from './wanted.ts';
import { feedbackOf, NUDGE, revisionRequest } from './wording.ts';

const DEFAULT_NUDGES = 2;
const DEFAULT_STALLS = 2;

export class Rounds {
  private nudges = 0;
  private round = 0;
  private stalls = 0;
  private reviewed: Buffer | undefined;

  constructor(
    private readonly session: ChatContext,
    private readonly options: TaskReviewOptions,
    private readonly ledger: Ledger,
    private readonly report: (step: ReviewStep) => void,
  ) {}

  /** `patch` is undefined when it could not be read. */
  async next(
    ending: TurnEnding,
    patch: Patch | undefined,
    signal: AbortSignal,
  ): Promise<FollowUp | undefined> {
    const { session, options } = this;
    const { configuration } = session;
    const { mode } = session.permissionState;
    const { rounds } = budgetFor(configuration, mode);
    const isEmpty = patch?.bytes.length === 0;

    if (signal.aborted) {
      return undefined;
    }

    if (isEmpty && ending !== 'failed' && this.takeNudge()) {
      return { kind: 'nudge', text: NUDGE };
    }

    if (!isCriticWanted(configuration)) {
      return undefined;
    }

    if (ending !== 'clean') {
      return this.skip('The turn did not end cleanly.');
    }

    if (options.isRanked) {
      return this.skip('With attempts, the critic judges them before one is applied.');
    }

    if (rounds === 0) {
      return this.skip(`The ${mode} mode has no review rounds.`);
    }

    if (!patch || isEmpty) {
      return this.skip('There is no patch to review.');
    }

    return this.review(patch, Math.max(1, options.maxRounds ?? rounds), signal);
  }

  private takeNudge(): boolean {
    const { session, options } = this;
    const mayEdit = session.permissionState.mode !== 'ask' && session.permissionState.mode !== 'plan';

    if (!options.nudges || options.isRanked || !mayEdit || !repoOf(session.configuration)) {
      return false;
    }

    const max = this.countFrom('MAX_NO_PATCH_NUDGES', DEFAULT_NUDGES);

    if (this.nudges >= max) {
      return false;
    }

    this.nudges += 1;
    this.report({ kind: 'nudge', attempt: this.nudges, max });

    return true;
  }

  private async review(patch: Patch, maxRounds: number, signal: AbortSignal): Promise<FollowUp | undefined> {
    const { session, options, ledger, report } = this;

    this.round += 1;
    this.stalls = this.reviewed?.equals(patch.bytes) ? this.stalls + 1 : 0;
    this.reviewed = patch.bytes;

    const { round, stalls } = this;

    if (stalls > 0 && stalls === this.countFrom('CRITIC_SHIPIT_AFTER_STALLS', DEFAULT_STALLS)) {
      report({ kind: 'stalled', round, stalledRounds: stalls });

      return undefined;
    }

    try {
      const verdict = await reviewPatch(
        session,
        { task: options.task, ...dossierPartsOf(patch), ...ledger.evidence() },
        signal,
      );

      report({ kind: 'verdict', round, verdict, feedback: feedbackOf(verdict) });

      if (!verdict.ok && round < maxRounds) {
        return { kind: 'revision', text: revisionRequest(verdict) };
      }

      if (!verdict.ok) {
        report({ kind: 'rounds_spent', round });
      }
    } catch (error) {
      const { code, message } = failureOf(error);

      if (documentedCode(code) === 'config') {
        session.tellOnce('warning', `The patch was not reviewed. ${message}`);
        this.skip(message);
      } else if (!signal.aborted) {
        report({ kind: 'critic_failed', round, error: message });
      }
    }

    return undefined;
  }

  private skip(reason: string): undefined {
    this.report({ kind: 'skipped', reason });

    return undefined;
  }

  private countFrom(variable: string, usual: number): number {
    const given = productVariable(this.session.configuration.options.host.env, variable);

    if (given !== undefined && !/^\d+$/.test(given)) {
      this.session.tellOnce('warning', `BANANA_${variable} must be a whole number, so ${usual} is used.`);

      return usual;
    }

    return Number(given ?? usual);
  }
}
