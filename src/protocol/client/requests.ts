/** The named requests, which only some front ends make. The part of a name before its dot is a feature's service. */
import type { Hunk, HunkAddress, OpenedChanges } from '../changes.ts';
import type { OpenedChat } from '../chat.ts';
import type { EngineEvent } from '../events.ts';
import type { ReviewReport } from '../findings.ts';
import type { ServerStatus } from '../mcp.ts';
import type { Message, ToolMessage, ToolSpec } from '../messages.ts';
import type { MovedChat } from '../open-chats.ts';
import type { FollowUp, ReviewOutcome, TaskReviewOptions, TurnEnding } from '../review.ts';

export interface SavedChat {
  id: string;
  title: string;
  /** An ISO time. */
  updatedAt: string;
  provider?: string;
  model?: string;
  workspace?: string;
  messageCount: number;
  /** The start of the first prompt. */
  preview: string;
}

/** The keys of `config.json` as they hold now, flags included, with secrets masked. */
export interface LiveSettings {
  /** Both are `null` while nothing names them. */
  provider: string | null;
  model: string | null;
  api?: { allowedOrigins?: string[]; allowedHosts?: string[] };
  imageGen?: { baseUrl?: string; model?: string; realtimeProgress?: boolean };
  [key: string]: unknown;
}

/** What has been changed in one engine, for another to take over. It holds secrets, and only an engine reads it. */
export type CarriedSettings = object;

/** A record as it is stored, so it may have further fields. */
export interface RememberedFact {
  id: string;
  fact: string;
  /** An ISO time. */
  createdAt?: string;
}

export interface ProviderInfo {
  id: string;
  name: string;
  /** The default first. Empty when only the server knows. */
  models: readonly string[];
  /** Whether a new chat would use it. */
  active: boolean;
}

/** The estimated parts of a conversation's size, as fractions of 1. */
export interface ContextShares {
  system: number;
  chat: number;
  tools: number;
}

/** An on/off setting. */
export interface Toggle {
  id: string;
  label: string;
  isOn: boolean;
  /** Shown, and to be accepted, before the switch goes on. */
  warning?: string;
}

export interface ImageModels {
  baseUrl: string;
  models: string[];
}

export interface ClientCall {
  /** Kept where the chat has no call with that id yet. */
  id: string;
  name: string;
  args: Record<string, unknown>;
}

export interface Speech {
  /** Its ending tells the format. */
  name: string;
  base64: string;
  /** These two take the place of those in the settings. */
  apiKey?: string;
  model?: string;
}

/** A whole id, which is only ever compared with those of the chats. An unknown one is an error. */
type OfChat = { chatId: string };

interface Requests {
  /** Newest first. */
  'chats.list'(): SavedChat[];
  /** The whole conversation, with what compaction has taken from the model. */
  'chats.read'(params: OfChat): Message[];
  /** When each of those messages was written, leaving out the tools' results. Empty for Banana Code's chats. */
  'chats.times'(params: OfChat): string[];
  /** What the model is given of an open chat: the messages that follow any summary. */
  'chats.context'(params: OfChat): Message[];
  'chats.shares'(params: OfChat): ContextShares;
  /** Opens a saved chat with the model that it last used, unless flags name another provider or server. */
  'chats.open'(params: OfChat): OpenedChat;
  /** What lists call a chat that begins with `prompt`, until it has a title. */
  'chats.titleFor'(params: { prompt: string }): string;
  /** Stops an open chat's turn, ends its processes, and lets other engines open it. */
  'chats.close'(params: OfChat): void;
  /** Removes all that the chat left, its children too. Refused while the chat is open in another engine. */
  'chats.delete'(params: OfChat): void;

  /** Puts an open chat in the list of `banana ps` now, and not in a moment. */
  'background.list'(params: OfChat): void;
  /** Steers the turn under way, or starts one, without waiting for either. */
  'background.deliver'(params: OfChat & { text: string }): 'steered' | 'started';
  /** The latest turn's warnings, receipt and failure, for a client that was not there. */
  'background.outcome'(params: OfChat): EngineEvent[];
  /** Tells the clients and the list why the chat has stopped. */
  'background.report'(params: OfChat & { text: string }): void;
  /** Takes up what `/background` left in another process. */
  'background.moveIn'(params: MovedChat): void;

  /** Reads the user's file again, since another program may have changed it. */
  'settings.read'(): LiveSettings;
  /**
   * Replaces top-level keys in this engine, and with `save` in `config.json` too. `null` unsets a key, and a value
   * that is sent back as it was read changes nothing. A change of model is refused during a turn.
   */
  'settings.update'(params: { values: Record<string, unknown>; save: boolean }): LiveSettings;
  'settings.betas'(): Toggle[];
  'settings.carry'(): CarriedSettings;
  /** Send it before any chat opens. */
  'settings.adopt'(params: CarriedSettings): void;
  /** Runs Codex's browser login, whose lines come as `sign_in_output` events. One is the address to open. */
  'settings.signInToChatGpt'(): void;

  /** All three are refused while memory is off. */
  'memory.list'(): RememberedFact[];
  /** A fact that is already there is returned, and not added again. */
  'memory.add'(params: { fact: string }): RememberedFact;
  /** An unknown id is an error. */
  'memory.delete'(params: { id: string }): RememberedFact;

  /** A failure's documented code is `config` where the audio, the key or the model is at fault. */
  'voice.transcribe'(params: Speech): string;

  /** Without `baseUrl`, those of the server in the settings. */
  'images.models'(params: { baseUrl?: string }): ImageModels;

  /** The workspace's branch, else its commit's short id. Null outside a repository. */
  'git.branch'(params: OfChat): string | null;

  /** The workspace's `BANANA.md`, else the manual's overview. */
  'help.docs'(): string;

  'tools.providers'(): ProviderInfo[];
  'tools.servers'(): ServerStatus[];
  /** What the chat's next turn would offer. */
  'tools.list'(params: OfChat): ToolSpec[];
  /** Runs a call as if the model had made it, with its approval, checkpoint and events. Refused during a turn. */
  'tools.call'(params: OfChat & ClientCall): ToolMessage;
  /** What has been allowed for the rest of the chat, in words. */
  'tools.grants'(params: OfChat): string[];
  /** Types the user's own keys into a terminal, during a turn too. The result is what it shows, or what went wrong. */
  'tools.type'(params: OfChat & { sessionId: string; input: string }): string;

  /** The changes that `target` names, as `/diff` takes it. They are held until they or the chat are closed. */
  'changes.open'(params: OfChat & { target: string }): OpenedChanges;
  'changes.hunks'(params: { id: string; file: number }): Hunk[];
  /** Both keep every other byte of the file or fail with the cause, and tell the model. Refused during a turn. */
  'changes.revert'(params: HunkAddress): void;
  'changes.putBack'(params: HunkAddress): void;
  'changes.close'(params: { id: string }): void;

  /** Reviews a target as `/review` does. `text` is the report in words. */
  'reviewer.run'(params: OfChat & { target: string; focus?: string }): { report: ReviewReport; text: string };

  /** Begins to follow a task, before its first turn. What the review does comes as `review_step` events. */
  'review.begin'(params: OfChat & TaskReviewOptions): void;
  /** Saves and reviews the patch. The result is the next turn's message, or undefined when the task is over. */
  'review.afterTurn'(params: OfChat & { ending: TurnEnding }): FollowUp | undefined;
  'review.finish'(params: OfChat): ReviewOutcome;
}

export type RequestName = keyof Requests;
export type RequestParams<Name extends RequestName> = Parameters<Requests[Name]>[0];
export type RequestResult<Name extends RequestName> = ReturnType<Requests[Name]>;
export type ServiceName<Name = RequestName> = Name extends `${infer Prefix}.${string}` ? Prefix : never;

/** A feature's handlers for the requests of one service. `signal` aborts on `cancel`, and when the engine closes. */
export type Service<Prefix extends ServiceName> = {
  [Name in RequestName as Name extends `${Prefix}.${infer Method}` ? Method : never]: (
    params: RequestParams<Name>,
    signal: AbortSignal,
  ) => Promise<RequestResult<Name>>;
};
