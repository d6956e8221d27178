/** Translates the steps of a review into markers. */
import type { ReviewStep } from '../../protocol/client/review.ts';
import { type Line, marker } from './event-lines.ts';

/** `previousExit` is how the latest turn ended. */
export function reviewMarker(step: ReviewStep, sessionId: string, previousExit: string): Line {
  const inSession = (phase: string, fields: object): Line =>
    marker(phase, { ...fields, session_id: sessionId });

  switch (step.kind) {
    case 'patch':
      return marker('patch_refresh', {
        bytes: step.bytes,
        files: step.files,
        wrote: step.wrote,
        patch_size: step.size,
      });
    case 'no_patch_source':
      return marker('patch_refresh_skip', { reason: step.reason });
    case 'patch_failed':
      return marker('patch_refresh_error', { step: step.step, error: step.error });
    case 'nudge':
      return inSession('nudge', { attempt: step.attempt, max: step.max, prev_exit: previousExit });
    case 'verdict':
      return inSession('critic', { round: step.round, ok: step.verdict.ok, feedback: step.feedback });
    case 'stalled':
      return inSession('critic', {
        round: step.round,
        ok: false,
        reason: 'ship_it_after_stall',
        stalled_rounds: step.stalledRounds,
      });
    case 'critic_failed':
      return inSession('critic_error', { round: step.round, error: step.error });
    case 'rounds_spent':
      return inSession('critic_revise_budget_exhausted', { round: step.round });
    case 'skipped':
      return marker('critic_skip', { reason: step.reason });
  }
}
