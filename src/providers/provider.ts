/** What the agent needs from a model, and what an adapter needs to reach one. */

import type { StreamEvent } from '../protocol/events.ts';
import type { Environment } from '../protocol/host.ts';
import type { AssistantMessage, Message, ToolSpec, Usage } from '../protocol/messages.ts';
import type { ModelInfo } from '../protocol/models.ts';
import type { Quirks } from './vendor-row.ts';

export interface ModelRequest {
  system: string;
  tools: readonly ToolSpec[];
  /**
   * Each call is followed by exactly one result, in call order. Messages never change and keep their
   * identity from one request to the next, so an adapter may keep what it made of each.
   */
  messages: readonly Message[];
  /** At most two calls, by id, whose results end a start of the request that should be cached by itself. */
  cachePoints?: readonly string[];
  /** The reply is to be one JSON value. Gemini's own format enforces that; the others ignore this. */
  json?: { temperature: number; maxTokens: number };
  /** The chat that asks, for traces and for the provider's cache. */
  chatId?: string;
  /** Asks Gemini for the rest of a reply to this same request. */
  continuationToken?: string;
  /** Called with each reply as it begins, so that one which breaks off can still be counted. */
  onReply?(reply: Received): void;
}

/** How much of a reply has come so far. */
export interface Received {
  /** Of text, reasoning and calls. */
  readonly bytes: number;
  readonly usage: Usage | undefined;
}

export type ModelEvent =
  | StreamEvent
  /** Always last, and only once the provider's own finish event has arrived. */
  | {
      type: 'finish';
      message: AssistantMessage;
      usage?: Usage;
      /** The provider has more of this reply, and must be asked for it. */
      continuation?: { token?: string };
    };

/** Holds no history and runs no tools. Throws a `BananaError`, or the signal's reason once it is aborted. */
export type Provider = (request: ModelRequest, signal: AbortSignal) => AsyncIterable<ModelEvent>;

/** The user's machine, for proxies, logins, programs and downloads. */
export interface ProviderHost {
  env: Environment;
  home: string;
  /** For what can be fetched or made again. */
  dataDirectory: string;
  /** Aborts when the connection is done with, so that a process or a loaded model can be let go. */
  lifetime: AbortSignal;
}

export interface Connection {
  /** Absent means no environment at all. */
  providerHost?: ProviderHost;
  /** From the catalogue and the user's overrides. */
  info?: ModelInfo;
  vendor: Vendor;
  /** As the user gave it: with or without `/v1` or a final slash. */
  baseUrl: string;
  model: string;
  apiKey?: string;
  /** The key is a bearer token, whichever header the vendor's own keys go in. */
  keyIsToken?: boolean;
  /** The user's own, with names in lower case. They replace ours, and their values count as secrets. */
  headers?: Record<string, string>;
  /** The Google project whose quota a user's login draws on. */
  quotaProject?: string;
  /** Sent as `X-Target-Port`. */
  targetPort?: string;
  /** One of `EFFORTS`. It is lowered to what the model has. */
  effort?: string;
  /** Keeps Claude's cache for an hour instead of five minutes. */
  extendedCache?: boolean;
  /** The context size to ask Ollama for, in tokens. */
  contextWindow?: number;
  /** How long the server may stay silent before the request is given up and tried again. */
  silenceTimeoutMs?: number;
}

export type Wire = 'anthropic' | 'responses' | 'chat-completions' | 'gemini' | 'ollama';

export interface Adapter {
  createAdapter(connection: Connection): Provider;
}

export interface VendorFacts {
  id: string;
  name: string;
  aliases?: readonly string[];
  /** Absent when the user must give one. */
  baseUrl?: string;
  /** Moves `baseUrl`, as in the vendor's own SDK. The key beside it is a gateway's, and must go there. */
  urlVariable?: string;
  /** For a cloud, where each account has its own address. `variable` and `example` are for a user who has none. */
  accountUrl?: { from(env: Environment): string | undefined; variable: string; example: string };
  /** What a cloud's paths begin with, below its address. */
  apiRoot?: string;
  /** The same for Claude, on a cloud that serves it in Anthropic's format. */
  claudeRoot?: string;
  /** The environment variable that supplies the key. */
  keyVariable?: string;
  /** Read when `keyVariable` is not set. */
  otherKeyVariables?: readonly string[];
  /** Supplies a bearer token, for want of a key. */
  tokenVariable?: string;
  /** Replaces the wire format's own header for the key. */
  keyHeader?: 'api-key' | 'authorization';
  /** People keep this key for other tools too, so finding it does not choose the provider. */
  keyHasOtherUses?: boolean;
  /** A provider that the user or a plugin adds under this id takes this row's place. */
  givesWay?: boolean;
  /** The vendor that this row is another endpoint of. They share a saved key and a catalogue. */
  keyOf?: string;
  /** Whether a request to `baseUrl` is pointless without a key. */
  needsKey: boolean;
  /** Signs in with another program's login instead of a key. */
  login?: 'codex' | 'google';
  /** The server cannot say which models this user may call, so it is not asked. */
  hasNoList?: boolean;
  /** What menus offer, the default first. Empty when only the server knows. Any other id is accepted too. */
  models: readonly string[];
  /** Absent where there is no Auto Mode. Candidates come cheapest first. */
  auto?: { router: string; fallback: string; candidates: readonly string[] };
  guardModel?: string;
  /** Runs on the user's own machines. */
  isLocal?: boolean;
  /** Its models are files that Banana fetches and loads itself, one copy of each at a time. */
  isEmbedded?: boolean;
  isMenuHidden?: boolean;
  quirks?: Quirks;
  /** A plugin's own set-up, which comes before ours. */
  setUp?(): Promise<void>;
  /** A plugin's own list, in place of asking a server. */
  listModels?(): Promise<string[]>;
}

/** A row of wire `own` brings its adapter with it, and does its own retrying. */
export type Vendor = VendorFacts & ({ wire: Wire } | { wire: 'own'; load(): Promise<Adapter> });
