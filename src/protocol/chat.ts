import type { Language } from '../i18n/language.ts';
import type { AttemptsRequest } from './attempts.ts';
import type { ImagePart, Message } from './messages.ts';
import type { Spending } from './spending.ts';

export const MODES = ['agent', 'code', 'plan', 'ask', 'security', 'skill-creator'] as const;

export type Mode = (typeof MODES)[number];

export const THEMES = ['dark', 'light'] as const;

export type ThemeName = (typeof THEMES)[number];

export interface ChatStatus {
  id: string;
  title?: string;
  workspace: string;
  provider: string;
  /** `auto` in Auto Mode. */
  model: string;
  mode: Mode;
  yolo: boolean;
  /** What else decides whether a call is asked about: Guard, a grant for edits in the workspace, and `--sandbox`. */
  permissions?: { guard: boolean; edits: boolean; sandbox: boolean };
  /** Whether tool results are shown whole. */
  debug: boolean;
  /** The sum over the whole chat. */
  spending: Spending;
  /** The size of the conversation, and of the model's window where that is known. */
  context: { tokens: number; window?: number };
}

export interface OpenedChat {
  status: ChatStatus;
  /** The history of a resumed chat, to replay. */
  messages: readonly Message[];
  /** Earlier messages were left out. */
  isTail?: boolean;
}

export interface Prompt {
  /** Logged with the message. A sender that gives one offers the message again if the chat moves before then. */
  id?: string;
  text: string;
  images?: ImagePart[];
  /** Texts that the front end has read itself, such as an editor's selection. An `@` in one names no file. */
  excerpts?: { label: string; text: string }[];
  /** Paths that are attached as if each were mentioned. */
  files?: string[];
  /** The text is not the user's own typing, so an `@` in it names no file. */
  literal?: true;
  /** The part of the text that is the user's own typing, where the rest is not. */
  typed?: string;
  /** Solves the task several times over, and applies the best. */
  attempts?: AttemptsRequest;
  /** The sender will interrupt the turn after this long, which the model is told. */
  timeLimitMs?: number;
}

/** What an `@` may be completed to. */
export interface Suggestion {
  /** The whole mention, with its `@` and any quotes. */
  value: string;
  label: string;
  hint?: string;
}

export interface CommandInfo {
  /** With its slash, such as `/help`. */
  name: string;
  description: string;
}

export interface CommandResult {
  /** Plain text to show. */
  text?: string;
  /** Markdown to show. */
  markdown?: string;
  /** A unified diff to show, of any number of files. */
  diff?: string;
  /** The chat that takes this one's place: a new one, or this one rewound. */
  opened?: OpenedChat;
  /** Text for the editor, such as the message that a rewind took back. */
  draft?: string;
  /** A message for the front end to send, as if the user had typed it. */
  send?: string | Prompt;
  /** Text for the clipboard, which only the front end can reach. */
  copy?: string;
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
  language: Language;
  showTokenCount: boolean;
  /** Draws no live area and moves no cursor, for screen readers. */
  plain: boolean;
  /** Whether to ring when a long turn ends or needs the user. */
  notifications: boolean;
  /** In columns. Absent means the terminal's width. */
  maxWidth?: number;
  /** Where the editor keeps what was typed. */
  historyPath: string;
}
