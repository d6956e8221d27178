/** What the server needs from each wire format, and the rules they share. */
import type { IncomingHttpHeaders } from 'node:http';
import type { Usage } from '../../../src/protocol/messages.ts';
import type { Conversation, Dialect, Reply, ScriptedFailure, SeenMessage } from './script.ts';

/** A reply with its defaults filled in. */
export interface FullReply {
  text: string;
  reasoning: string;
  calls: { id: string; name: string; arguments: string }[];
  stop: Reply['stop'];
  noFinishReason?: boolean;
  usage: Usage;
}

export interface Frame {
  /** Tells the server where it may cut or stall. */
  phase: 'lead' | 'text' | 'call' | 'arguments' | 'finish';
  data: string;
}

export interface Context {
  headers: IncomingHttpHeaders;
  capabilities: string[];
  dialect: Dialect;
}

export interface ScriptedWire<Body> {
  contentType: string;
  /** The field that holds the history, where it is not `messages`. */
  listName?: string;
  /** Throws a `Refusal` where the real API would answer 400. */
  check(body: Body, context: Context): void;
  view(body: Body): Conversation;
  frames(reply: FullReply, body: Body, context: Context): Frame[];
  errorBody(failure: ScriptedFailure): object;
  errorFrame(failure: ScriptedFailure): string;
}

export class Refusal extends Error {
  constructor(
    message: string,
    readonly status = 400,
  ) {
    super(message);
  }
}

export function demand(condition: unknown, message: string): asserts condition {
  if (!condition) {
    throw new Refusal(message);
  }
}

/** Every call is answered once, directly after it, and no result stands alone. */
export function checkPairing(messages: SeenMessage[]) {
  let open = new Set<string | undefined>();
  const demandAnswered = () => demand(open.size === 0, `calls have no result after them: ${[...open]}`);

  for (const message of messages) {
    if (message.role === 'tool') {
      demand(open.delete(message.callId), `the result for ${message.callId} has no call before it`);
    } else {
      demandAnswered();
      open = new Set(message.calls?.map((call) => call.id));
    }
  }

  demandAnswered();
}

const PIECES = 4;

/** Splits text into a few chunks, between characters. */
export function pieces(text: string): string[] {
  const characters = [...text];
  const size = Math.ceil(characters.length / PIECES);

  return Array.from({ length: PIECES }, (_, index) =>
    characters.slice(index * size, (index + 1) * size).join(''),
  ).filter(Boolean);
}

export function parseArguments(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function openAiError({ status, message, type }: ScriptedFailure) {
  const usual = status === 429 ? 'rate_limit_exceeded' : 'invalid_request_error';

  return {
    error: {
      message,
      type: type ?? (status >= 500 ? 'server_error' : usual),
      param: null,
      code: type ?? null,
    },
  };
}
