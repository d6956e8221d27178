/** The side of an engine that faces its clients: numbered events, snapshots, questions and named requests. */

import type { ChatStatus, Preferences } from '../protocol/chat.ts';
import { type ChatState, NO_CHAT, reduceChat, type Snapshot } from '../protocol/chat-state.ts';
import type { Listener, Presence } from '../protocol/client/client.ts';
import type { RequestName, RequestParams, RequestResult, ServiceName } from '../protocol/client/requests.ts';
import { BananaError } from '../protocol/errors.ts';
import type { EngineEvent } from '../protocol/events.ts';
import type { Answer } from '../protocol/questions.ts';
import type { ChatContext } from './chat-context.ts';
import type { EngineOptions } from './configuration/options.ts';
import { Questions } from './questions.ts';

type Handlers = Record<string, (params: never, signal: AbortSignal) => Promise<unknown>>;

/** The end of a compacted chat is still in memory, which spares reading its whole log. */
function latestMessages(
  chat: ChatContext['chat'],
  tail: number | undefined,
): Pick<Snapshot, 'messages' | 'isTail'> {
  const { transcript, messages, summary, unansweredCalls } = chat.history;
  const known = tail === undefined ? chat.readTranscript() : (transcript ?? messages.slice(summary ? 1 : 0));
  const start = Math.max(0, known.length - (tail ?? known.length));
  // Results join the history only when the last of their reply has come.
  const early = unansweredCalls.length > 0 && tail !== 0 ? chat.latestResults : [];

  return {
    messages: [...known.slice(start), ...early],
    isTail: start > 0 || (tail !== undefined && !transcript && summary !== undefined),
  };
}

export abstract class ClientBase {
  /** `interactive` and `attended` hold while the opener or any subscriber has said so. */
  protected readonly options: EngineOptions;
  protected readonly questions = new Questions((event) => this.emit(event));
  protected readonly lifetime = new AbortController();
  protected readonly ask = this.questions.asker(this.lifetime.signal);
  /** By the id of each open chat. */
  protected readonly states = new Map<string, ChatState>();

  private readonly listeners = new Map<Listener, Presence>();
  private readonly undelivered: { event: EngineEvent; sequence: number; audience: Listener[] }[] = [];
  private isDelivering = false;
  private sequence = 0;
  private starting: Promise<Preferences | null> | undefined;
  private readonly services = new Map<string, Promise<object>>();
  private readonly requests = new Map<string, AbortController>();

  constructor(options: EngineOptions) {
    const isPresent = (how: keyof Presence): boolean =>
      [options, ...this.listeners.values()].some((presence) => presence[how]);

    this.options = {
      ...options,
      get interactive(): boolean {
        return isPresent('interactive');
      },
      get attended(): boolean {
        return isPresent('attended');
      },
    };
  }

  protected abstract load(): Promise<Preferences | null>;
  protected abstract loadService(name: ServiceName): Promise<object>;
  /** Throws for a chat that is not open. */
  protected abstract session(chatId: string): ChatContext;

  start(): Promise<Preferences | null> {
    this.starting ??= this.load();

    return this.starting;
  }

  subscribe(listener: Listener, presence: Presence = {}): () => void {
    this.listeners.set(listener, presence);

    for (const question of this.questions.pending) {
      listener({ type: 'question', question, chatId: question.chatId }, 0);
    }

    return (): void => void this.listeners.delete(listener);
  }

  async status(chatId: string): Promise<ChatStatus> {
    return this.session(chatId).status;
  }

  async snapshot(chatId: string, tail?: number): Promise<Snapshot> {
    const { chat, status } = this.session(chatId);
    const { messages, isTail } = latestMessages(chat, tail);
    const questions = this.questions.pending.filter((question) => (question.chatId ?? chatId) === chatId);
    const state = {
      ...NO_CHAT,
      ...this.states.get(chatId),
      status,
      questions,
      hasMessages: chat.history.messages.length > 0,
    };

    return { sequence: this.sequence, messages, state, ...(isTail && { isTail }) };
  }

  async answer(questionId: string, answer: Answer): Promise<boolean> {
    return this.questions.answer(questionId, answer);
  }

  async request<Name extends RequestName>(
    name: Name,
    params?: RequestParams<Name>,
    requestId: string = crypto.randomUUID(),
  ): Promise<RequestResult<Name>> {
    const [prefix, method = ''] = name.split('.') as [ServiceName, string?];
    const service = this.services.get(prefix) ?? this.loadService(prefix);
    const controller = new AbortController();

    this.services.set(prefix, service);
    this.requests.set(requestId, controller);

    try {
      const handlers = (await service) as Handlers;
      const signal = AbortSignal.any([controller.signal, this.lifetime.signal]);

      if (!Object.hasOwn(handlers, method)) {
        throw new BananaError('unsupported', `There is no request "${name}".`);
      }

      return (await handlers[method]?.(params as never, signal)) as RequestResult<Name>;
    } finally {
      this.requests.delete(requestId);
    }
  }

  cancel(requestId: string): void {
    this.requests.get(requestId)?.abort();
  }

  /** Every listener gets every event in the same order, even when a listener causes the next one. */
  protected readonly emit = (event: EngineEvent): void => {
    for (const chatId of event.chatId === undefined ? this.states.keys() : [event.chatId]) {
      const state = this.states.get(chatId);

      if (state) {
        this.states.set(chatId, reduceChat(state, event));
      }
    }

    this.sequence += 1;
    this.undelivered.push({ event, sequence: this.sequence, audience: [...this.listeners.keys()] });

    if (this.isDelivering) {
      return;
    }

    this.isDelivering = true;

    try {
      for (let next = this.undelivered.shift(); next; next = this.undelivered.shift()) {
        for (const listener of next.audience) {
          listener(next.event, next.sequence);
        }
      }
    } finally {
      this.isDelivering = false;
    }
  };

  protected readonly warn = (text: string): void => this.emit({ type: 'notice', level: 'warning', text });
}
