/** Decides which events of one chat wake the phone. */
import type { ChatContext } from '../../engine/chat-context.ts';
import type { EngineEvent, TurnResult } from '../../protocol/events.ts';
import { randomIdentifier } from '../../remote/crypto.ts';
import type { RemoteState } from '../../remote/messages.ts';
import type { PushPayload } from '../../remote/payloads.ts';
import type { ChatTerms } from './chat-terms.ts';
import { statusOf } from './disclosure.ts';
import type { RelayLink } from './link.ts';
import { newsOf, pushFor } from './pushes.ts';

/** The user has probably walked away from a turn that took this long. */
const LONG_TURN_MS = 30_000;

/** A push travels with the events that it tells of. */
interface Feed {
  readonly state: RemoteState;
  flush(push?: PushPayload): void;
}

export class PushNotices {
  /** The phone has had a say in this turn. */
  isInvolved = false;

  private readonly pushedQuestions = new Set<string>();
  private startedAt = Date.now();

  constructor(
    private readonly session: ChatContext,
    private readonly link: Pick<RelayLink, 'stream'>,
    private readonly terms: ChatTerms,
    private readonly feed: Feed,
  ) {}

  /** Call it once the feed holds the event. */
  hear(event: EngineEvent): void {
    if (event.type === 'turn_start') {
      this.startedAt = Date.now();
    } else if (event.type === 'question') {
      // A front end with nobody to ask answers at once, and that should wake no phone.
      setImmediate(() => this.announce(event.question.id));
    } else if (event.type === 'question_closed' && this.pushedQuestions.delete(event.questionId)) {
      this.feed.flush({ type: 'closed', requestId: event.questionId });
    } else if (event.type === 'turn_end') {
      this.feed.flush(this.newsOfEnding(event.result));
      this.isInvolved = false;
    }
  }

  newsOfEnding(result: TurnResult): PushPayload | undefined {
    const { session, terms } = this;
    const isAway = session.configuration.options.holder?.kind === 'background' || this.isInvolved;

    if (result.outcome === 'interrupted' || (!isAway && Date.now() - this.startedAt < LONG_TURN_MS)) {
      return undefined;
    }

    const text = result.outcome === 'done' ? result.text : terms.isFull ? result.failure.message : '';

    return newsOf(statusOf(session.status, terms), randomIdentifier(), result.outcome, terms.hide(text));
  }

  /** Between turns, a question is from a command that the user has just given. */
  private announce(questionId: string): void {
    const { status, isInTurn, questions } = this.feed.state;
    const question = questions.find(({ id }) => id === questionId);

    if (question && status) {
      const isPushed = isInTurn && question.chatId !== undefined;

      this.feed.flush(isPushed ? pushFor(this.link.stream, status, question) : undefined);

      if (isPushed) {
        this.pushedQuestions.add(questionId);
      }
    }
  }
}
