/** The one interface between the engine and its front ends. */

import type {
  ChatStatus,
  CommandInfo,
  CommandResult,
  OpenedChat,
  Preferences,
  Prompt,
  Suggestion,
} from '../chat.ts';
import type { EngineEvent, TurnResult } from '../events.ts';
import type { Answer } from '../questions.ts';
import type { Services } from './services.ts';

/** Methods reject with a `BananaError` for a failure that the user can act on. */
export interface Client {
  /** Hears every event from now on, and at once any question still pending. Returns the way to stop. */
  subscribe(listener: (event: EngineEvent) => void): () => void;

  /**
   * Loads the settings, asking about folder trust where a person is there to answer.
   * Resolves to `null` when they decline. Call it once, after `subscribe` and before the rest.
   */
  start(): Promise<Preferences | null>;

  /**
   * Opens a new chat, or with `resume` a saved one: that id, or for `true` this workspace's latest.
   * Asks the questions of first-run set-up when nothing names a model, and rejects if they are dismissed.
   * `id` is a whole id of the caller's choosing: that chat is resumed, or begun if there is none.
   */
  openChat(options?: { resume?: string | true; id?: string }): Promise<OpenedChat>;

  status(chatId: string): Promise<ChatStatus>;

  /** Runs one turn, after any that is under way. A failed turn resolves too. */
  send(chatId: string, prompt: string | Prompt): Promise<TurnResult>;

  /**
   * Gives the model a message at the next step of the turn under way. Resolves to false when there is no
   * such step, so that the message is still the caller's to send.
   */
  steer(chatId: string, text: string): Promise<boolean>;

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

  service<Name extends keyof Services>(name: Name): Promise<Services[Name]>;

  /** Stops every turn, and ends every command and terminal. */
  close(): Promise<void>;
}
