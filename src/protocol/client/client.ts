/** The one interface between the engine and its front ends. Every argument, result and event survives JSON. */

import type {
  ChatStatus,
  CommandInfo,
  CommandResult,
  OpenedChat,
  Preferences,
  Prompt,
  Suggestion,
} from '../chat.ts';
import type { Snapshot } from '../chat-state.ts';
import type { EngineEvent, TurnResult } from '../events.ts';
import type { Answer } from '../questions.ts';
import type { RequestName, RequestParams, RequestResult } from './requests.ts';

/** An engine numbers its events from 1. A pending question that is repeated to a new listener has the number 0. */
export type Listener = (event: EngineEvent, sequence: number) => void;

export interface Presence {
  /** Whether a person is there to answer every kind of question. */
  interactive?: boolean;
  /** Whether a person reads the replies and can write back, even if they can answer only approvals. */
  attended?: boolean;
}

/** Methods reject with a `BananaError` for a failure that the user can act on. */
export interface Client {
  /**
   * Hears every event from now on, and at once any question still pending. `presence` counts for as long as the
   * listener stays. Returns the way to stop.
   */
  subscribe(listener: Listener, presence?: Presence): () => void;

  /**
   * Loads the settings, asking about folder trust where a person is there to answer.
   * Resolves to `null` when they decline. Call it after `subscribe` and before the rest. Only the first call loads.
   */
  start(): Promise<Preferences | null>;

  /**
   * Opens a new chat, or with `resume` a saved one: that id, or for `true` this workspace's latest.
   * Asks the questions of first-run set-up when nothing names a model, and rejects if they are dismissed.
   * `id` is a whole id of the caller's choosing: that chat is resumed, or begun if there is none.
   * The whole id of a chat that is open in this engine joins it, unless `copy` is set. One open elsewhere is copied,
   * or with `alone` refused as `busy`. `midTurn` leaves calls with no result open, for `background.moveIn`.
   */
  openChat(options?: {
    resume?: string | true;
    id?: string;
    copy?: boolean;
    alone?: boolean;
    midTurn?: boolean;
  }): Promise<OpenedChat>;

  status(chatId: string): Promise<ChatStatus>;

  /** The chat as it is now. `watchChat` joins it to the events that come after. `tail` limits its messages. */
  snapshot(chatId: string, tail?: number): Promise<Snapshot>;

  /** Runs one turn, after any that is under way. A failed turn resolves too. */
  send(chatId: string, prompt: string | Prompt): Promise<TurnResult>;

  /**
   * Gives the model a message at the next step of the turn under way. Resolves to false when there is no
   * such step, so that the message is still the caller's to send.
   */
  steer(chatId: string, prompt: string | Prompt): Promise<boolean>;

  /** `query` is what follows an `@`. */
  suggest(chatId: string, query: string): Promise<Suggestion[]>;

  /** Stops the turn or command under way and denies what it was asking. */
  interrupt(chatId: string): void;

  /** The first answer wins. Resolves to false when the question is already closed. */
  answer(questionId: string, answer: Answer): Promise<boolean>;

  /** `prompts` are those that only stand for a text to send: custom commands and MCP prompts. */
  listCommands(only?: 'prompts'): Promise<CommandInfo[]>;

  /** Runs a line such as `/mode plan`, or `!ls` in the user's own shell. */
  runCommand(chatId: string, line: string): Promise<CommandResult>;

  /** `requestId` is of the caller's choosing, for `cancel`. It must be unique among all clients. */
  request<Name extends RequestName>(
    name: Name,
    ...rest: undefined extends RequestParams<Name>
      ? [params?: undefined, requestId?: string]
      : [params: RequestParams<Name>, requestId?: string]
  ): Promise<RequestResult<Name>>;

  cancel(requestId: string): void;

  /** Stops every turn, and ends every command and terminal. */
  close(): Promise<void>;
}

/** Gives `begin` a snapshot, and `listener` each of the chat's later events once. Resolves to the way to stop. */
export async function watchChat(
  client: Client,
  chatId: string,
  begin: (snapshot: Snapshot) => void,
  listener: Listener,
): Promise<() => void> {
  const early: Parameters<Listener>[] = [];
  let pass: Listener = (...numbered) => early.push(numbered);
  const stop = client.subscribe(
    (event, sequence) => (event.chatId ?? chatId) === chatId && pass(event, sequence),
  );
  const snapshot = await client.snapshot(chatId).catch((error: unknown) => {
    stop();

    throw error;
  });

  begin(snapshot);

  // A listener that causes an event adds it to `early`, so the order holds.
  for (const [event, sequence] of early) {
    if (sequence > snapshot.sequence) {
      listener(event, sequence);
    }
  }

  early.length = 0;
  pass = listener;

  return stop;
}
