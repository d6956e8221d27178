/** A feature is all that one capability adds to the engine. Its file stays small, and loads its work on first use. */

import type { Tool } from '../agent/tool.ts';
import type { Turn, Watcher } from '../agent/turn.ts';
import type { Change } from '../config/save.ts';
import type { Prompt, Suggestion } from '../protocol/chat.ts';
import type { Client } from '../protocol/client/client.ts';
import type { Service, ServiceName } from '../protocol/client/requests.ts';
import type { EngineEvent, TurnResult } from '../protocol/events.ts';
import type { ServerStatus } from '../protocol/mcp.ts';
import type { FileVersion, ImagePart, TextPart } from '../protocol/messages.ts';
import type { Ask } from '../protocol/questions.ts';
import type { Receipt } from '../protocol/receipt.ts';
import type { ChatContext } from './chat-context.ts';
import type { Command } from './command.ts';
import type { Configuration } from './configuration/configuration.ts';
import type { FolderTrust } from './configuration/trust.ts';
import type { Choice } from './models/chat-models.ts';

export interface FeatureServices {
  configuration: Configuration;
  /** For a feature that follows the engine as a front end does. */
  client: Client;
  trust: FolderTrust;
  /** For questions that belong to no chat. */
  ask: Ask;
  emit(event: EngineEvent): void;
  /** Aborts when the engine closes. */
  lifetime: AbortSignal;
  /** The open chats, by id. */
  sessions: ReadonlyMap<string, ChatContext>;
  /** Throws for a chat that is not open. */
  session(chatId: string): ChatContext;
  closeChat(chatId: string): Promise<void>;
  /** Saves any `changes` to `config.json`, then tells the clients and the features that the settings have changed. */
  saveSettings(changes: Change[]): Promise<void>;
  /** The tool servers of all features, with their state at this moment. */
  servers(): ServerStatus[];
  /** The features that know mentions of their own. */
  mentionResolvers(): readonly Pick<Feature, 'resolveMention'>[];
  /** Set when another program takes the turns. A chat then has no model of ours until this connects one. */
  external?: { connectModel(session: ChatContext, signal: AbortSignal): Promise<void> };
}

/** What a mention adds to a message. */
export interface Attachment {
  label: string;
  part: TextPart | ImagePart;
  seen?: FileVersion;
}

/** The user's message on its way to the log. */
export interface Draft extends Prompt {
  attachments: Attachment[];
}

/** What a feature adds to one open chat. */
export interface ChatFeature extends Watcher {
  /** On offer in the turn that is about to start. A change of names breaks the provider's cache. */
  tools?(): Tool[] | Promise<Tool[]>;
  /** Texts by heading. A chat's first turn puts them in the system prompt; a later change is appended. */
  sections?(turn: Turn): Record<string, string> | Promise<Record<string, string>>;
  /** Before any feature works on the user's message. What it throws keeps the message from the chat. */
  screenPrompt?(turn: Turn, prompt: Prompt): Promise<Attachment[]>;
  reviseDraft?(turn: Turn, draft: Draft): Draft | Promise<Draft>;
  /** Does the turn's work in place of the loop, for a prompt that asks for that. */
  takeOver?(turn: Turn, prompt: Prompt): Promise<TurnResult> | undefined;
  /** The turn's work is over, however it ended, and its journal is still open. It must not throw. */
  addToReceipt?(turn: Turn, result: TurnResult): Promise<Partial<Receipt> | undefined>;
  /** The turn is over and saved. Nothing waits for this. */
  afterTurn?(result: TurnResult): void;
  /** A sub-agent's `beforeEnd`. */
  beforeChildEnd?: Watcher['beforeEnd'];
  /** `replacedBy` says what opens another chat in its place. */
  close?(replacedBy?: 'clear' | 'resume'): void | Promise<void>;
}

export interface Feature {
  /** Once, before any chat opens. The first request waits for it. */
  start?(): void | Promise<void>;
  /** Of two commands with one name, the earlier feature's counts. */
  commands?(): Promise<readonly Command[]>;
  /** Runs a line that the user began with `!`. */
  runShellLine?: Command['run'];
  /** The handlers of named requests. Each service loads once, on first use. */
  services?: { [Name in ServiceName]?: () => Promise<Service<Name>> };
  /** Asks the user for a model. Undefined when they pass. */
  setUpModel?(): Promise<Choice | undefined>;
  servers?(): ServerStatus[];
  suggest?(session: ChatContext, query: string): Promise<Suggestion[]>;
  /** What a mention stands for, where this feature knows the name. Files come last. */
  resolveMention?(name: string, signal: AbortSignal): Promise<Attachment[] | undefined>;
  settingsChanged?(): void | Promise<void>;
  attach?(session: ChatContext): ChatFeature;
  close?(): void | Promise<void>;
}

export type FeatureFactory = (services: FeatureServices) => Feature;

export type Configure = (
  services: Pick<FeatureServices, 'configuration' | 'trust' | 'ask' | 'emit'>,
) => Promise<unknown>;
