/** `banana run`: one headless task, reported as NDJSON. */

import type { Mode, Prompt } from '../../protocol/chat.ts';
import type { Client } from '../../protocol/client/client.ts';
import type { TurnResult } from '../../protocol/events.ts';
import type { ApprovalAnswer, ApprovalQuestion } from '../../protocol/questions.ts';
import type { ReviewStep, TaskReviewOptions, TurnEnding } from '../../protocol/review.ts';
import { EXIT_CODES } from '../exit-codes.ts';
import { onOutsideStop, openHeadlessChat, printDiagnostic } from '../headless.ts';
import { requestUntil } from '../stopping.ts';
import { fillCommand } from '../typed-command.ts';
import { Deadlines, type TimeLimits } from './deadlines.ts';
import { EventLines, errorOf, type Line, marker, receiptMarker, reviewMarker } from './event-lines.ts';
import { gatherTask, type TaskFlags } from './task.ts';

const CARRY_ON = 'Do what you can without this call, and say what is left.';

export interface RunOptions extends TimeLimits, TaskFlags {
  resume?: string | true;
  autoApprove: boolean;
  nudgeTimeout: number;
}

/** A host in the background, where nobody reads the lines. It answers the questions, and limits other turns. */
export interface TaskHost {
  /** The next turn to start is limited by the task. */
  beforeTurn(): void;
  reportStop(message: string): void;
}

interface Ending {
  reason: 'done' | 'idle_abort' | 'timeout' | 'budget' | 'error';
  exitCode: number;
  error?: { code: string; message: string };
}

const TURN_ENDINGS: Record<Ending['reason'], TurnEnding> = {
  done: 'clean',
  idle_abort: 'cut_short',
  timeout: 'cut_short',
  budget: 'failed',
  error: 'failed',
};

/** The lines of one moment go out together, right after it, so that writing them holds up no command or request. */
function lineWriter(): (line: Line) => void {
  let pending = '';

  function flush(): void {
    process.stdout.write(pending);
    pending = '';
  }

  return (line): void => {
    if (pending === '') {
      setImmediate(flush);
    }

    pending += `${JSON.stringify(line)}\n`;
  };
}

export function approvalFor(question: ApprovalQuestion, autoApprove: boolean): ApprovalAnswer {
  return autoApprove && !question.personOnly
    ? { decision: 'once', automatic: true }
    : { decision: 'deny', reason: `This run approves nothing. ${CARRY_ON}`, automatic: true };
}

/** An answer or a plan may rightly need no tool at all. */
export function turnLimits({ timeout, idleAbort, thinkingAbort }: TimeLimits, mode: Mode): TimeLimits {
  return { timeout, idleAbort: mode === 'ask' || mode === 'plan' ? 0 : idleAbort, thinkingAbort };
}

/** `stopped` is why we interrupted the turn, if we did. */
function endingOf(result: TurnResult, stopped: Ending | undefined): Ending {
  if (result.outcome === 'done') {
    return { reason: 'done', exitCode: result.failedCheck ? EXIT_CODES.check : EXIT_CODES.done };
  }

  const error = errorOf(result);

  if (error.code === 'budget') {
    return { reason: 'budget', exitCode: EXIT_CODES.limit, error };
  }

  return stopped ?? { reason: 'error', exitCode: EXIT_CODES.failure, error };
}

class Run {
  private readonly write: (line: Line) => void;
  private readonly lines: EventLines;
  /** Aborts when the outside stops the run. */
  private readonly lifetime = new AbortController();
  private ending: Ending = { reason: 'done', exitCode: EXIT_CODES.done };
  private stopped: Ending | undefined;
  private deadlines: Deadlines | undefined;
  /** They wait for their turn to start, since in the background another may be running. */
  private nextDeadlines: Deadlines | undefined;

  constructor(
    private readonly client: Client,
    private readonly chatId: string,
    private readonly options: RunOptions,
    private readonly host?: TaskHost,
  ) {
    this.write = host ? (): void => {} : lineWriter();
    this.lines = new EventLines(chatId);
  }

  async perform(prompt: Prompt, reviewOptions: TaskReviewOptions): Promise<number> {
    const { client, chatId, write } = this;
    const { signal } = this.lifetime;
    const startedAt = Date.now();

    write(marker('start', { session_id: chatId, elapsed_ms: 0 }));

    const stopListening = this.listen();

    await client.request('review.begin', { chatId, ...reviewOptions });

    let next: { prompt: Prompt; isNudge: boolean } | undefined = { prompt, isNudge: false };

    while (next && !signal.aborted) {
      await this.takeTurn(next.prompt, next.isNudge);

      const ending = TURN_ENDINGS[this.ending.reason];
      const followUp = await requestUntil(client, 'review.afterTurn', { chatId, ending }, signal);

      next = followUp && {
        prompt: { text: followUp.text, literal: true },
        isNudge: followUp.kind === 'nudge',
      };
    }

    if (signal.aborted && this.stopped && this.ending !== this.stopped) {
      this.end(this.stopped);
    }

    const { receipt, failedCheck } = await client.request('review.finish', { chatId });
    const { reason, exitCode, error } = this.ending;

    stopListening();

    if (receipt) {
      write(receiptMarker(receipt));
    }

    write(
      marker('exit', {
        reason,
        session_id: chatId,
        elapsed_ms: Date.now() - startedAt,
        error: error?.message,
      }),
    );

    // A turn that changes nothing runs no check, and leaves an earlier failure standing.
    return reason === 'done' && failedCheck ? EXIT_CODES.check : exitCode;
  }

  private listen(): () => void {
    const { client } = this;

    onOutsideStop(({ message, exitCode }) => {
      this.stopped = { reason: 'error', exitCode, error: { code: 'interrupted', message } };
      this.lifetime.abort();
      client.interrupt(this.chatId);
    });

    return client.subscribe((event) => {
      if (event.type === 'turn_start') {
        this.deadlines = this.nextDeadlines;
        this.nextDeadlines = undefined;
      }

      this.deadlines?.observe(event);
      this.lines.translate(event).forEach(this.write);

      if (event.type === 'review_step') {
        this.report(event.step);
      }

      if (!this.host && event.type === 'question' && event.question.kind === 'approve') {
        void client.answer(event.question.id, approvalFor(event.question, this.options.autoApprove));
      }
    });
  }

  private report(step: ReviewStep): void {
    this.write(reviewMarker(step, this.chatId, this.ending.reason));

    if (step.kind === 'patch_failed' || step.kind === 'critic_failed') {
      printDiagnostic(
        `The patch was not ${step.kind === 'patch_failed' ? 'saved' : 'reviewed'}. ${step.error}`,
      );
    }
  }

  private async takeTurn(prompt: Prompt, isNudge: boolean): Promise<void> {
    const { client, chatId, options } = this;
    const { mode } = await client.status(chatId);
    const limits: TimeLimits = {
      ...turnLimits(options, mode),
      ...(isNudge && { timeout: options.nudgeTimeout }),
      // Attempts are copied and run with no call of the chat's.
      ...(prompt.attempts && { idleAbort: 0, thinkingAbort: 0 }),
    };
    let expired: Ending | undefined;

    this.host?.beforeTurn();
    this.nextDeadlines = new Deadlines(
      limits,
      isNudge ? '--nudge-timeout' : '--timeout',
      ({ reason, message }) => {
        expired ??= { reason, exitCode: EXIT_CODES.limit, error: { code: reason, message } };
        client.interrupt(chatId);
      },
    );

    const result = await client.send(chatId, { ...prompt, timeLimitMs: limits.timeout });

    this.end(endingOf(result, this.stopped ?? expired));
    this.write(this.lines.line('done'));
  }

  private end(ending: Ending): void {
    this.ending = ending;

    if (ending.error) {
      this.write(this.lines.line('error', ending.error));
      printDiagnostic(ending.error.message);

      if (ending.error.code !== 'interrupted') {
        this.host?.reportStop(ending.error.message);
      }
    }
  }
}

/** `prompt` has any custom command filled in. */
export function performTask(
  client: Client,
  chatId: string,
  prompt: Prompt,
  review: TaskReviewOptions,
  options: RunOptions,
  host?: TaskHost,
): Promise<number> {
  const task = options.criticIssueFile ? review.task : prompt.text;

  return new Run(client, chatId, options, host).perform(prompt, { ...review, task });
}

export async function runTask(client: Client, options: RunOptions): Promise<number> {
  const { prompt, review } = await gatherTask(options);
  const chatId = await openHeadlessChat(client, options.resume);

  return performTask(
    client,
    chatId,
    await fillCommand(client, chatId, prompt, printDiagnostic),
    review,
    options,
  );
}
