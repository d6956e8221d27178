/** What a test tells the server to answer, and what it can read back. */
import type { IncomingHttpHeaders } from 'node:http';
import type { Usage } from '../../../src/protocol/messages.ts';
import type { Wire } from '../../../src/providers/provider.ts';

export interface ScriptedCall {
  name: string;
  args?: object;
  /** Sent in place of `args`, so it may be malformed. Ollama's and Gemini's formats can only carry valid JSON. */
  rawArguments?: string;
  id?: string;
}

export interface ScriptedFailure {
  status: number;
  message?: string;
  /** The API's name for the error, such as `insufficient_quota`. */
  type?: string;
  headers?: Record<string, string>;
}

export interface Reply {
  text?: string;
  reasoning?: string;
  calls?: ScriptedCall[];
  /** `paused` is Anthropic's `pause_turn` and Gemini's `CONTINUATION`. */
  stop?: 'length' | 'refusal' | 'paused';
  /** Counts left out are 10 in, 5 out and nothing cached. */
  usage?: Partial<Usage>;
  /** The pause between chunks. */
  delayMs?: number;
  /** Goes silent until the client hangs up. `mid_stream` does so after the text. */
  stall?: 'before_headers' | 'mid_stream';
  /** Ends the response early but cleanly, so only the missing finish event gives it away. */
  cut?: 'mid_text' | 'mid_arguments' | 'before_finish';
  /** Chat Completions: `[DONE]` comes, but no `finish_reason`. */
  noFinishReason?: boolean;
  fail?: ScriptedFailure;
  /** Sends an error event after the text: an overload, unless told otherwise. */
  failMidStream?: boolean | Partial<ScriptedFailure>;
}

/** The same on every wire: each user text block and each result is an entry of its own. */
export interface SeenMessage {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  calls?: { id: string; name: string; args: unknown }[];
  callId?: string;
  /** Only Anthropic's format has this flag. */
  isError?: boolean;
}

export interface Conversation {
  system: string;
  toolNames: string[];
  messages: SeenMessage[];
}

export interface RecordedRequest extends Conversation {
  wire: Wire;
  path: string;
  headers: IncomingHttpHeaders;
  raw: string;
  body: Record<string, unknown>;
  /** `performance.now()` when the whole body had arrived, before it was parsed. */
  receivedAt: number;
  /** `performance.now()` when the reply had been written. */
  answeredAt?: number;
  /** Whether the client hung up before the reply was complete. */
  abandoned: boolean;
}

export type Script = Reply[] | ((request: RecordedRequest) => Reply | Promise<Reply>);

/** A vendor's own rules on top of its wire format. */
export type Dialect = 'plain' | 'mistral' | 'deepseek' | 'kimi' | 'openrouter' | 'gemini-compat' | 'chatgpt';

export interface ServerOptions {
  /** Without it, `/backend-api/codex` is ChatGPT, `/v1beta/openai` is Gemini, and the rest is plain. */
  dialect?: Dialect;
  /** When given, any other key is a 401. */
  apiKey?: string;
  /** When given, any other model is a 404. */
  models?: string[];
  port?: number;
  /** The answer to each request for a chat's title. Without it they are refused, which costs the chat nothing. */
  title?: Reply;
  /** What Ollama's `/api/show` reports. By default, everything. */
  capabilities?: string[];
  contextLength?: number;
}
