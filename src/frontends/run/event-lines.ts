/** Translates the engine's events into the lines of the NDJSON stream. */

import { documentedFailure } from '../../protocol/errors.ts';
import type { EngineEvent, TurnResult } from '../../protocol/events.ts';
import { argumentsOf, type Message, textOf } from '../../protocol/messages.ts';
import type { Question } from '../../protocol/questions.ts';
import type { Receipt } from '../../protocol/receipt.ts';
import type { ReviewStep } from '../../protocol/review.ts';

export interface Line {
  type: string;
  session_id?: string;
  data?: object;
}

interface ToolCall {
  id: string;
  name: string;
  args?: Record<string, unknown>;
  status: 'pending' | 'running' | 'approval' | 'done' | 'failed';
  result?: string;
  error?: string;
  started_at?: string;
  ended_at?: string;
}

export function marker(phase: string, fields: object): Line {
  return { type: 'meta', data: { phase, ...fields } };
}

/** The data of the `error` line that ends a turn which is not done. */
export function errorOf(result: TurnResult): { code: string; message: string } {
  return result.outcome === 'failed'
    ? documentedFailure(result.failure)
    : { code: 'interrupted', message: 'Interrupted.' };
}

export function receiptMarker({
  files,
  checks,
  cost,
  costIsEstimate,
  uncovered,
  proof,
  weakened,
}: Receipt): Line {
  return marker('receipt', {
    files,
    checks: checks.map(({ command, exitCode, stale, masked }) => ({
      command,
      exit_code: exitCode,
      stale,
      masked,
    })),
    cost,
    cost_is_estimate: costIsEstimate,
    uncovered,
    proof,
    weakened,
  });
}

/** Keeps each open call, because the line that ends it repeats its arguments. */
export class EventLines {
  private readonly calls = new Map<string, ToolCall>();

  constructor(private readonly sessionId: string) {}

  line(type: string, data?: object): Line {
    return { type, session_id: this.sessionId, data };
  }

  translate(event: EngineEvent): Line[] {
    switch (event.type) {
      case 'step_start':
        return [this.line('stream_start')];
      case 'text_delta':
        return [this.line('content_delta', { content: event.text })];
      case 'retry':
        return [marker('retry', { attempt: event.attempt, reason: event.reason }), this.line('stream_start')];
      case 'tool_start': {
        const { id, name } = event.call;
        const call: ToolCall = {
          id,
          name,
          args: argumentsOf(event.call),
          status: 'pending',
          started_at: now(),
        };

        this.calls.set(id, call);

        return [this.line('tool_call_start', call)];
      }
      case 'attempts':
        return [marker('attempts', event.report)];
      case 'question':
        return this.questionLines(event.question);
      case 'tool_running':
        return [this.line('tool_call_delta', { id: event.callId, status: 'running' })];
      case 'message':
        return this.messageLines(event.message);
      default:
        return [];
    }
  }

  private questionLines(question: Question): Line[] {
    if (question.kind !== 'approve') {
      return [];
    }

    const { callId, toolName, display, risk } = question;
    const description = `${display.title}: ${display.subject}`;

    return [
      this.line('tool_call_delta', { id: callId, status: 'approval' }),
      this.line('approval_needed', {
        tool_call_id: callId,
        tool_name: toolName,
        description,
        command: display.command,
        risk,
      }),
    ];
  }

  private messageLines(message: Message): Line[] {
    if (message.role !== 'tool') {
      return message.role === 'assistant' ? [this.line('content_done')] : [];
    }

    const { callId: id, name, isError } = message;
    const outcome = isError
      ? ({ status: 'failed', error: textOf(message) } as const)
      : ({ status: 'done', result: textOf(message) } as const);
    const call: ToolCall = { id, name, ...this.calls.get(id), ...outcome, ended_at: now() };

    this.calls.delete(id);

    return [this.line('tool_call_done', call)];
  }
}

function now(): string {
  return new Date().toISOString();
}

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
