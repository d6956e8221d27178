/** One turn of an external engine, from `chat.start` to its `done`. */
import * as z from 'zod/mini';
import type { Session } from '../../engine/session.ts';
import { DOCUMENTED_CODES, type Failure, failureOf, messageOf } from '../../protocol/errors.ts';
import type { TurnResult } from '../../protocol/events.ts';
import { type Params, readShape, type WireEvent } from '../../protocol/stdio-wire.ts';
import { approvalSchema, decideApproval } from './approval.ts';
import type { ModelOutcome } from './hosting.ts';
import type { EngineLink } from './link.ts';
import { noteUnknownCost } from './local-session.ts';
import { Translation } from './translation.ts';

/** How long the engine has to end a cancelled turn before it is stopped itself. */
const CANCEL_MS = 5000;
/** How long after an `error` we wait for anything more, since not every engine follows it with `done`. */
const AFTER_ERROR_MS = 2000;
/** An engine's `internal` is its own fault, and must not pass for ours. */
const SHARED_CODES = DOCUMENTED_CODES.filter((code) => code !== 'internal');

const errorSchema = z.object({
  code: z.nullish(z.union([z.string(), z.number()])),
  message: z.nullish(z.string()),
});

function failureIn(data: unknown): Failure {
  const { code, message } = readShape(errorSchema, data, 'the data of error');
  const shared = SHARED_CODES.find((known) => known === code);
  const words = message || 'It gave no reason.';

  return shared
    ? { code: shared, message: words }
    : { code: 'rejected', message: `The engine failed (${code ?? 'error'}): ${words}` };
}

export class RemoteTurn {
  private readonly translation = new Translation();
  /** Aborts when the turn is interrupted or over, which closes its questions. */
  private readonly asking = new AbortController();
  private readonly starting = new AbortController();
  private isAccepted = false;
  private isInterrupted = false;
  private failure: Failure | undefined;
  private model: ModelOutcome | undefined;
  private afterError: NodeJS.Timeout | undefined;
  private afterCancel: NodeJS.Timeout | undefined;
  private end: () => void = () => {};

  /** The engine may answer with another `sessionId`, which then counts. */
  constructor(
    private readonly session: Session,
    private readonly link: EngineLink,
    public sessionId: string,
  ) {}

  async run(params: Params<'chat.start'>): Promise<TurnResult> {
    const { session, link } = this;

    session.emit({ type: 'turn_start' });
    session.emit({
      type: 'message',
      message: { role: 'user', content: [{ type: 'text', text: params.message }] },
    });

    await new Promise<void>((resolve) => {
      this.end = resolve;
      link.request('chat.start', { ...params, session_id: this.sessionId }, this.starting.signal).then(
        ({ session_id: given }) => {
          this.sessionId = given || this.sessionId;
          this.isAccepted = true;
        },
        (error: unknown) => this.fail(failureOf(error)),
      );
    });

    clearTimeout(this.afterError);
    clearTimeout(this.afterCancel);
    this.asking.abort();
    this.starting.abort();

    return this.conclude();
  }

  hear(event: WireEvent): void {
    if (this.isAccepted && event.session_id && event.session_id !== this.sessionId) {
      return;
    }

    clearTimeout(this.afterError);

    try {
      if (event.type === 'done') {
        this.end();
      } else if (event.type === 'error') {
        this.failure = failureIn(event.data);
        this.afterError = setTimeout(this.end, AFTER_ERROR_MS);
      } else if (event.type === 'approval_needed') {
        void this.approve(
          readShape(approvalSchema, event.data, 'the data of approval_needed'),
          event.session_id,
        );
      } else {
        this.translation.translate(event).forEach(this.session.emit);
      }
    } catch (error) {
      // It may now wait for an answer that we cannot give, or go on unwatched.
      this.abandon({ code: 'rejected', message: `The engine broke the protocol: ${messageOf(error)}` });
    }
  }

  noteModel(outcome: ModelOutcome): void {
    this.model = outcome;
  }

  interrupt(): void {
    if (this.isInterrupted) {
      return;
    }

    this.isInterrupted = true;
    this.link.tell('chat.cancel', { session_id: this.sessionId });
    this.asking.abort();
    this.afterCancel = setTimeout(() => this.abandon(), CANCEL_MS);
  }

  fail(failure: Failure | undefined): void {
    this.failure ??= failure;
    this.end();
  }

  private abandon(failure?: Failure): void {
    this.failure ??= failure;

    void this.link.stop().then(this.end);
  }

  private async approve(
    needed: z.infer<typeof approvalSchema>,
    sessionId: string | undefined,
  ): Promise<void> {
    const { session, translation, asking } = this;
    const { tool_call_id } = needed;
    const approved = await decideApproval(
      session,
      needed,
      translation.calls.get(tool_call_id),
      asking.signal,
    ).catch(() => false);

    this.link.tell('approval.respond', {
      session_id: sessionId || this.sessionId,
      tool_call_id,
      approved: approved && !asking.signal.aborted,
    });
  }

  private conclude(): TurnResult {
    const { session, translation, model } = this;

    // An engine written for Banya's client may count on the client to show its model's words.
    if (translation.text === '' && model && 'text' in model && !this.failure && !this.isInterrupted) {
      translation.addText(model.text).forEach(session.emit);
    }

    translation.endReply().forEach(session.emit);

    if (!model && (this.isAccepted || !this.failure)) {
      noteUnknownCost(session);
    }

    const result = this.result();

    session.emit({ type: 'turn_end', result });

    return result;
  }

  private result(): TurnResult {
    const { model, failure } = this;

    if (this.isInterrupted) {
      return { outcome: 'interrupted' };
    }

    // Our own model's failure says more than the engine's report of it.
    return failure
      ? { outcome: 'failed', failure: model && 'error' in model ? failureOf(model.error) : failure }
      : { outcome: 'done', text: this.translation.text };
  }
}
