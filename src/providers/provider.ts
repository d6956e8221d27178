/** What the agent needs from a model, and what an adapter needs to reach one. */
import type { StreamEvent } from '../protocol/events.ts';
import type { Environment } from '../protocol/host.ts';
import type { AssistantMessage, Message, ToolSpec, Usage } from '../protocol/messages.ts';
import type { ModelInfo } from '../protocol/models.ts';
import type { Vendor } from './vendors.ts';

export interface ModelRequest {
  system: string;
  tools: readonly ToolSpec[];
  /**
   * Each call is followed by exactly one result, in call order. Messages never change and keep their
   * identity from one request to the next, so an adapter may keep what it made of each.
   */
  messages: readonly Message[];
  /** The reply is to be one JSON value. Gemini's own format enforces that; the others ignore this. */
  json?: { temperature: number; maxTokens: number };
  /** The chat that asks, for traces. No adapter sends it. */
  chatId?: string;
  /** Is handed each reply as it begins, so that one which breaks off can still be counted. */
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
  | { type: 'finish'; message: AssistantMessage; usage?: Usage };

/** Holds no history and runs no tools. Throws a `BananaError`, or the signal's reason once it is aborted. */
export type Provider = (request: ModelRequest, signal: AbortSignal) => AsyncIterable<ModelEvent>;

/** The user's machine, for proxies, logins, programs and downloads. */
export interface Surroundings {
  env: Environment;
  home: string;
  /** For what can be fetched or made again. */
  dataDirectory: string;
  /** Aborts when the connection is done with, so that a process or a loaded model can be let go. */
  lifetime: AbortSignal;
}

export interface Connection {
  /** Absent means no environment at all. */
  surroundings?: Surroundings;
  /** From the catalogue and the user's overrides. */
  info?: ModelInfo;
  vendor: Vendor;
  /** As the user gave it: with or without `/v1` or a final slash. */
  baseUrl: string;
  model: string;
  apiKey?: string;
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
