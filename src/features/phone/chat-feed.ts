/** Sends one chat to the phone: a snapshot, and then its events in numbered batches. */
import { INTERRUPTED } from '../../agent/pipeline/pipeline.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { NO_CHAT, reduceChat, type Snapshot } from '../../protocol/chat-state.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import { type Message, textOf } from '../../protocol/messages.ts';
import { randomIdentifier } from '../../remote/crypto.ts';
import type { Entry, RemoteState } from '../../remote/messages.ts';
import type { PushPayload } from '../../remote/payloads.ts';
import { isShown } from '../../remote/phone/chats.ts';
import type { ChatTerms } from './chat-terms.ts';
import { displayOf, eventOf, statusOf } from './disclosure.ts';
import { History, isSpoken, unwrap } from './history.ts';
import type { RelayLink } from './link.ts';
import { PushNotices } from './push-notices.ts';
import { StreamedText } from './streamed-text.ts';

const BATCH_MS = 100;
/** After this many kept batches, a turn ends with a snapshot, since the relay may have dropped the first. */
const BATCHES_PER_SNAPSHOT = 100;
/** `!` lines run between turns, and never leave the computer. */
const BETWEEN_TURNS = ['turn_start', 'status', 'usage', 'jobs', 'question', 'question_closed'];
const LIVE = ['text_delta', 'reasoning_delta', 'tool_output'];

export class ChatFeed {
  /** As the phone has it, once all that waits is sent. */
  state: RemoteState;
  turnId: string | undefined;
  readonly notices: PushNotices;
  /** The approvals that the phone has answered, by call, until the call's result. */
  readonly answeredByPhone = new Set<string>();

  private readonly history: History;
  private readonly asked = new Map<string, { hasRun: boolean }>();
  private streams = { text_delta: new StreamedText(), reasoning_delta: new StreamedText() };
  private waiting: Entry[] = [];
  private timer: NodeJS.Timeout | undefined;
  private number = 0;
  private follows = 0;
  private keptBatches = 0;
  private place: number;
  private prompts: number;
  private isMoving = false;

  constructor(
    private readonly session: ChatContext,
    private readonly link: Pick<RelayLink, 'stream' | 'outbox'>,
    private readonly terms: ChatTerms,
    { messages, state }: Snapshot,
  ) {
    const { isInTurn, hasMessages, connection } = state;
    const calls = isInTurn ? state.calls : [];

    this.history = new History(session, terms);
    this.notices = new PushNotices(session, link, terms, this);
    this.place = messages.filter(isSpoken).length;
    this.prompts = session.chat.history.prompts.length;
    this.turnId = isInTurn ? randomIdentifier() : undefined;
    this.state = {
      ...{ ...NO_CHAT, isInTurn, hasMessages, connection },
      status: statusOf(session.status, terms),
      calls: calls.map(({ id, display }) => ({ id, display: displayOf(display, terms), output: '' })),
    };

    this.take({ type: 'jobs', jobs: [...state.jobs] });

    for (const question of state.questions) {
      this.take({ type: 'question', question });
    }

    this.waiting = [];
    this.sendSnapshot(messages);
  }

  take(event: EngineEvent): void {
    const { session, terms } = this;
    const { prompts } = session.chat.history;

    if (prompts.length < this.prompts) {
      this.rewind();
    } else if (this.prompts === 0 && prompts.length > 0) {
      // The first prompt names the chat.
      this.add({ event: { type: 'status', status: statusOf(session.status, terms) } });
    }

    this.prompts = prompts.length;
    this.isMoving ||= event.type === 'moved';

    if (event.type === 'text_delta' || event.type === 'reasoning_delta') {
      if (terms.isFull && this.state.isInTurn) {
        this.streams[event.type].add(event.text);
        this.flushSoon();
      }
    } else if (this.isRelayed(event)) {
      this.note(event);

      const shown = eventOf(event, terms);

      if (shown) {
        this.add({ event: shown, ...this.remarksOn(event) });
        this.notices.hear(event);
      }

      if (event.type === 'turn_end' && this.keptBatches >= BATCHES_PER_SNAPSHOT) {
        this.sendSnapshot();
      }
    }
  }

  /** The messages that end with those of the place `through`. */
  page(through: number): Entry[] {
    return this.history.page(this.messages, through);
  }

  sendSnapshot(messages = this.messages): void {
    this.flush();
    this.number += 1;
    this.follows = this.number;
    this.keptBatches = 0;

    const { number, turnId, state } = this;
    const entries = this.history.page(messages, this.place);
    const { canControl } = this.terms;

    this.link.outbox.add({
      type: 'snapshot',
      chatId: this.session.chat.id,
      number,
      turnId,
      state,
      entries,
      canControl,
    });
  }

  /** Sends what waits. */
  flush(push?: PushPayload): void {
    const { follows, turnId } = this;

    for (const [type, stream] of Object.entries(this.streams) as ['text_delta', StreamedText][]) {
      const text = stream.take(this.terms.keys());

      if (text !== '') {
        this.add({ event: { type, text } });
      }
    }

    const entries = this.waiting.splice(0);
    const isLive = !push && entries.every(({ event }) => LIVE.includes(event.type));

    clearTimeout(this.timer);
    this.timer = undefined;

    if (entries.length === 0 && !push) {
      return;
    }

    this.number += 1;

    const batch = {
      type: 'events',
      chatId: this.session.chat.id,
      number: this.number,
      follows,
      turnId,
      entries,
    } as const;

    if (isLive) {
      this.link.outbox.pass({ ...batch, isLive });
    } else {
      this.follows = this.number;
      this.keptBatches += 1;
      this.link.outbox.add(batch, push);
    }
  }

  private get messages(): readonly Message[] {
    const { chat } = this.session;

    // Results join the transcript only when the last of their reply has come.
    return [...chat.readTranscript(), ...(chat.history.unansweredCalls.length > 0 ? chat.latestResults : [])];
  }

  private isRelayed(event: EngineEvent): boolean {
    if (event.type === 'tool_output') {
      return this.state.isInTurn && !this.terms.sensitiveCalls.has(event.callId);
    }

    // The turn goes on in another process, and has not been stopped.
    if (this.isMoving && event.type === 'turn_end') {
      return false;
    }

    const isWarning = event.type === 'notice' && event.level === 'warning';

    return this.state.isInTurn || isWarning || BETWEEN_TURNS.includes(event.type);
  }

  private note(outer: EngineEvent): void {
    const { event, prefix } = unwrap(outer);

    if (outer.type === 'turn_start') {
      this.turnId = randomIdentifier();
    } else if (outer.type === 'turn_end') {
      this.turnId = undefined;
    } else if (event.type === 'tool_running' && this.asked.has(prefix + event.callId)) {
      this.asked.set(prefix + event.callId, { hasRun: true });
    } else if (event.type === 'question' && event.question.kind === 'approve') {
      this.asked.set(event.question.callId, { hasRun: false });
      this.answeredByPhone.delete(event.question.callId);
      this.terms.noteQuestion(event.question);
    }

    if (['step_start', 'retry', 'message', 'turn_end'].includes(outer.type)) {
      this.streams = { text_delta: new StreamedText(), reasoning_delta: new StreamedText() };
    }

    this.place += Number(outer.type === 'message' && isSpoken(outer.message));
  }

  private remarksOn(outer: EngineEvent): Pick<Entry, 'approval' | 'checkpoint' | 'isNews'> {
    const { event, prefix } = unwrap(outer);

    if (outer.type === 'receipt' && outer.receipt.files.length > 0) {
      return { checkpoint: this.session.chat.checkpoints.at(-1)?.id };
    }

    if (outer.type === 'turn_end' && this.notices.newsOfEnding(outer.result)) {
      return { isNews: true };
    }

    if (event.type !== 'message' || event.message.role !== 'tool') {
      return {};
    }

    const callId = prefix + event.message.callId;
    const asked = this.asked.get(callId);
    const by = this.answeredByPhone.delete(callId) ? 'phone' : 'computer';

    this.asked.delete(callId);

    // A turn that is stopped dismisses its question, which nobody has then denied.
    return asked && (asked.hasRun || !textOf(event.message).startsWith(INTERRUPTED))
      ? { approval: { decision: asked.hasRun ? 'allowed' : 'denied', by } }
      : {};
  }

  private add(news: Pick<Entry, 'event' | 'approval' | 'checkpoint' | 'isNews'>): void {
    const event = { ...news.event, chatId: this.session.chat.id };
    const entry = { ...news, event, at: Date.now(), place: this.place };

    this.state = reduceChat(this.state, event);
    this.waiting.push(entry);
    this.flushSoon();

    if (isShown(event)) {
      this.history.add(entry);
    }
  }

  /** On a slow link the batches grow, and no backlog does. */
  private flushSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;

      return this.link.outbox.isBehind ? this.flushSoon() : this.flush();
    }, BATCH_MS).unref();
  }

  private rewind(): void {
    this.flush();
    this.place = this.messages.filter(isSpoken).length;
    this.history.rewind(this.place);
    this.sendSnapshot();
  }
}
