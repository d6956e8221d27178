/** One open chat as the phone's client of it: it follows the chat, and does what the phone may ask. */
import type { ChatContext } from '../../engine/chat-context.ts';
import { knownKeys } from '../../engine/configuration/keys.ts';
import { type Client, watchChat } from '../../protocol/client/client.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { Answer } from '../../protocol/questions.ts';
import { digestOf } from '../../remote/crypto.ts';
import type { Call, Level, PhoneMessage } from '../../remote/messages.ts';
import { requestOf } from '../../remote/requests.ts';
import { ChatFeed } from './chat-feed.ts';
import { ChatTerms } from './chat-terms.ts';
import { Inbox } from './inbox.ts';
import type { LinkUser, RelayLink } from './link.ts';

type Heard<Type> = Extract<PhoneMessage, { type: Type }>;

export class RemoteChat implements LinkUser {
  /** The phone's answers to the text questions of this turn, in which an `@` names no file. */
  readonly typed = new Set<string>();
  readonly chatId: string;

  private readonly inbox: Inbox;
  private parts: { feed: ChatFeed; terms: ChatTerms } | undefined;
  private stopWatching = (): void => undefined;
  private ownNotice: string | undefined;
  private isClosed = false;

  constructor(
    private readonly session: ChatContext,
    private readonly client: Client,
    private readonly link: RelayLink,
  ) {
    this.chatId = session.chat.id;
    this.inbox = new Inbox(session, client, (delivery) => {
      this.parts?.feed.flush();
      link.outbox.add(delivery);
    });
  }

  async follow(level: Level): Promise<void> {
    const { session, client, link } = this;
    const terms = new ChatTerms(session, level, await knownKeys(session.configuration));

    if (this.isClosed) {
      return;
    }

    this.stopWatching = await watchChat(
      client,
      this.chatId,
      (snapshot) => {
        this.parts = { terms, feed: new ChatFeed(session, link, terms, snapshot) };
        link.add(this);
      },
      (event) => this.take(event),
    );

    if (this.isClosed) {
      this.close();
    }
  }

  close(): void {
    this.isClosed = true;
    this.stopWatching();
    this.inbox.close();
    this.parts?.feed.flush();
    this.link.remove(this);
  }

  async hear(message: PhoneMessage): Promise<void> {
    const { chatId, parts } = this;

    if (!parts || ('chatId' in message && (message.chatId ?? chatId) !== chatId)) {
      return;
    }

    const { feed, terms } = parts;

    if (message.type === 'refresh') {
      feed.sendSnapshot();
    } else if (message.type === 'answer') {
      await this.decide(feed, message, terms.canControl);
    } else if (message.type === 'choice') {
      await this.choose(feed, message);
    } else if (message.type === 'stop' && message.turnId === feed.turnId) {
      this.tell(this.session.configuration.say('Stopped on the phone.'));
      this.client.interrupt(chatId);
    } else if (message.type === 'send' && terms.canControl) {
      feed.notices.isInvolved = true;
      // It lasts as long as the turn, which must be able to hear the phone.
      this.inbox.take(message.messageId, message).catch((error: unknown) => this.warn(error));
    } else if (message.type === 'send') {
      this.link.refuse(message, this.driven().message);
    }
  }

  async call(call: Call): Promise<unknown> {
    const { session, client, chatId, parts } = this;
    const run = async (line: string): Promise<string> => {
      const { text = '' } = await client.runCommand(chatId, line);

      this.tell(session.configuration.say('From the phone: {0}', text));

      return parts?.terms.hide(text) ?? '';
    };

    if (!parts?.terms.canControl) {
      throw this.driven();
    }

    switch (call.name) {
      case 'mode':
        return run(`/mode ${call.mode}`);
      case 'undo':
        return run('/undo');
      case 'earlier':
        return parts.feed.page(call.through);
      case 'diff': {
        const result = await (await import('./turn-diff.ts')).diffOfTurn(session, call.checkpoint);

        return { ...result, diff: parts.terms.hide(result.diff) };
      }
      default:
        return null;
    }
  }

  private driven(): BananaError {
    const { say } = this.session.configuration;

    return new BananaError(
      'unsupported',
      say('Another program drives this chat, so the phone can only approve in it.'),
    );
  }

  /** The engine's other clients must not suffer from a failure here. */
  private take(event: EngineEvent): void {
    try {
      if (event.type !== 'notice' || event.text !== this.ownNotice) {
        this.parts?.feed.take(event);
        this.inbox.hear(event);
      }

      if (event.type === 'turn_end') {
        this.typed.clear();
      }
    } catch (error) {
      this.close();
      this.warn(error);
    }
  }

  private warn(error: unknown): void {
    const text = this.session.configuration.say('The phone cannot follow this chat. {0}', messageOf(error));

    this.session.emit({ type: 'notice', level: 'warning', text });
  }

  /** For the terminal only. */
  private tell(text: string): void {
    this.ownNotice = text;
    this.session.emit({ type: 'notice', level: 'info', text });
  }

  private async decide(feed: ChatFeed, answer: Heard<'answer'>, canControl: boolean): Promise<void> {
    const { say } = this.session.configuration;
    const { status, questions } = feed.state;
    const question = questions.find(({ id }) => id === answer.requestId);
    const approves = answer.decision === 'approve';

    if (question?.kind !== 'approve' || !status) {
      return;
    }

    // A denial may come from a notification that showed only an excerpt.
    if (
      approves &&
      (question.limit || answer.digest !== (await digestOf(requestOf(this.link.stream, status, question))))
    ) {
      return;
    }

    const { title, subject } = question.display;
    const reason = canControl ? answer.reason : undefined;

    if (feed.state.questions.includes(question)) {
      feed.answeredByPhone.add(question.callId);
      await this.answer(
        feed,
        question.id,
        approves ? { decision: 'once' } : { decision: 'deny', reason },
        approves
          ? say('Approved on the phone: {0} {1}', title, subject)
          : say('Denied on the phone: {0} {1}', title, subject),
      );
    }
  }

  private async choose(feed: ChatFeed, { questionId, answer }: Heard<'choice'>): Promise<void> {
    const question = feed.state.questions.find(({ id }) => id === questionId);

    if (question && question.kind !== 'approve' && !question.limit) {
      const { say } = this.session.configuration;

      if (question.kind === 'text' && typeof answer === 'string') {
        this.typed.add(answer);
      }

      await this.answer(feed, questionId, answer, say('Answered on the phone: {0}', question.title));
    }
  }

  /** The engine takes the answer at once, so the notice comes before all that the answer sets off. */
  private async answer(feed: ChatFeed, questionId: string, answer: Answer, notice: string): Promise<void> {
    const answering = this.client.answer(questionId, answer);

    if (!feed.state.questions.some(({ id }) => id === questionId)) {
      feed.notices.isInvolved ||= feed.state.isInTurn;
      this.tell(notice);
    }

    await answering;
  }
}
