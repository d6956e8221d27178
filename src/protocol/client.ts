/** The one interface between the engine and its front ends. */

import type { EngineEvent, TurnResult } from './events.ts';
import type { Message } from './messages.ts';
import type { Answer } from './questions.ts';
import type { Spending } from './spending.ts';

export const MODES = ['agent', 'code', 'plan', 'ask'] as const;
export type Mode = (typeof MODES)[number];

export const THEMES = ['dark', 'light'] as const;
export type ThemeName = (typeof THEMES)[number];

export interface ChatStatus {
  id: string;
  workspace: string;
  provider: string;
  /** `auto` in Auto Mode. */
  model: string;
  mode: Mode;
  yolo: boolean;
  /** Whether tool results are shown whole. */
  debug: boolean;
  /** The sum over the whole chat. */
  spending: Spending;
}

export interface OpenedChat {
  status: ChatStatus;
  /** The history of a resumed chat, to replay. */
  messages: readonly Message[];
}

export interface CommandInfo {
  /** With its slash, such as `/help`. */
  name: string;
  description: string;
}

export interface CommandResult {
  /** Plain text to show. */
  text?: string;
  /** A unified diff to show, of any number of files. */
  diff?: string;
  /** The chat that takes this one's place: a new one, or this one rewound. */
  opened?: OpenedChat;
  /** Text for the editor, such as the message that a rewind took back. */
  draft?: string;
  /** The front end should close. */
  exit?: true;
}

export interface UndoResult {
  /** `conflicts`: done, but for files left alone. `failed`: some could not be written. `nothing`: none changed. */
  outcome: 'done' | 'conflicts' | 'failed' | 'nothing';
  text: string;
}

/** The settings that a front end acts on itself. */
export interface Preferences {
  theme: ThemeName;
  /** Whether replies are drawn as Markdown or as plain text. */
  markdown: boolean;
}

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
   * Opens a new chat, or with `resume` a saved one: that id, or the most recently updated for `true`.
   * Asks the questions of first-run set-up when nothing names a model, and rejects if they are dismissed.
   */
  openChat(options?: { resume?: string | true }): Promise<OpenedChat>;

  status(chatId: string): Promise<ChatStatus>;

  /** Runs one turn, after any that is under way. A failed turn resolves too. */
  send(chatId: string, text: string): Promise<TurnResult>;

  /** Stops the turn or command under way and denies what it was asking. */
  interrupt(chatId: string): void;

  /** The first answer wins. Resolves to false when the question is already closed. */
  answer(questionId: string, answer: Answer): Promise<boolean>;

  listCommands(): Promise<CommandInfo[]>;

  /** Runs a line such as `/mode plan`. */
  runCommand(chatId: string, line: string): Promise<CommandResult>;

  /** Stops every turn, and ends every command and terminal. */
  close(): Promise<void>;
}
