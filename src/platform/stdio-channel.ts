/** One end of the stdio protocol: requests both ways, and events. */

import type { Readable, Writable } from 'node:stream';
import { documentedFailure, failureOf } from '../protocol/errors.ts';
import {
  failureSchema,
  type Method,
  type Params,
  type Result,
  readParams,
  readResult,
  WireError,
  type WireEvent,
} from '../protocol/stdio-wire.ts';
import { tryJson } from './fallback.ts';
import { isRecord } from './records.ts';
import { encodeEvent, encodeLine, isTooDeep, lineSplitter, MAX_DEPTH } from './stdio-lines.ts';

/** The code of a request of ours that was not sent, as it does not fit in a line. */
export const TOO_LONG = 'too_long';

const OVER_LIMIT = 'longer than the limit of 4 MiB';
const MAX_ID_CHARACTERS = 200;
const LINE_START = /^\s*\{\s*"id"\s*:\s*"([^"\\]{1,200})"\s*,\s*"(method|result|error)"/;

export type Handlers = {
  [Name in Method]?: (params: Params<Name>, requestId: string) => Result<Name> | Promise<Result<Name>>;
};

export interface Listeners {
  handlers: Handlers;
  onEvent(event: WireEvent): void;
  /** A line could not be read, and has no id to answer to. `problem` follows the words "a line that". */
  onFault(problem: string, start: string): void;
}

interface Pending {
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

function errorOf(error: unknown): { code: string; message: string } {
  const { code, message } = error instanceof WireError ? error : documentedFailure(failureOf(error));

  return { code: code === 'config' ? 'bad_params' : code, message };
}

export class Channel {
  private readonly pending = new Map<string, Pending>();
  private readonly serving = new Set<Promise<void>>();
  private requests = 0;
  private ending: Error | undefined;

  constructor(
    input: Readable,
    private readonly output: Writable,
    private readonly listeners: Listeners,
  ) {
    const feed = lineSplitter(
      (line) => this.read(line),
      (start) => this.refuse(`is ${OVER_LIMIT}`, start),
    );

    input.on('data', feed).once('end', () => feed(Buffer.from('\n')));
  }

  notify(event: WireEvent): void {
    this.write(encodeEvent(event));
  }

  /** Rejects with a `WireError`, or with the reason of `signal` or of `end`. An abandoned `llm.chat` is cancelled. */
  async request<Name extends Method>(
    method: Name,
    params: Params<Name>,
    signal?: AbortSignal,
  ): Promise<Result<Name>> {
    this.requests += 1;

    const id = `b${this.requests}`;
    const line = encodeLine({ id, method, params });

    signal?.throwIfAborted();

    if (this.ending || !line) {
      throw this.ending ?? new WireError(TOO_LONG, `The ${method} request would be ${OVER_LIMIT}.`);
    }

    const abandon = (): void => {
      this.pending.get(id)?.reject(signal?.reason);

      if (method === 'llm.chat') {
        this.write(`${JSON.stringify({ id: `${id}c`, method: 'llm.cancel', params: { request_id: id } })}\n`);
      }
    };

    signal?.addEventListener('abort', abandon);

    try {
      const result = await new Promise((resolve, reject) => {
        this.pending.set(id, { resolve, reject });
        this.write(line);
      });

      return readResult(method, result);
    } finally {
      this.pending.delete(id);
      signal?.removeEventListener('abort', abandon);
    }
  }

  /** No answer can come any more. Resolves once the other end's requests have been answered. */
  async end(reason: Error): Promise<void> {
    this.ending ??= reason;
    this.rejectAll(this.ending);
    await Promise.all(this.serving);
  }

  private rejectAll(reason: Error): void {
    for (const { reject } of this.pending.values()) {
      reject(reason);
    }
  }

  private write(line: string): void {
    if (this.output.writable) {
      this.output.write(line);
    }
  }

  private answerError(id: string | number, error: unknown): void {
    const { code, message } = errorOf(error);

    this.write(`${JSON.stringify({ id, error: { code, message: message.slice(0, 10_000) } })}\n`);
  }

  /** Whoever waits on the line must hear of it. One that cannot be told apart may be any request's reply. */
  private refuse(problem: string, start: string): void {
    const [, id, kind] = LINE_START.exec(start) ?? [];
    const badReply = new WireError('bad_params', `The reply ${problem}.`);

    if (id === undefined) {
      this.listeners.onFault(problem, start);
      this.rejectAll(badReply);
    } else if (kind === 'method') {
      this.answerError(id, new WireError('bad_params', `The request ${problem}.`));
    } else {
      this.pending.get(id)?.reject(badReply);
    }
  }

  private read(line: string): void {
    const parsed = tryJson(line);
    const value = isRecord(parsed) ? parsed : undefined;

    if (!value && !LINE_START.test(line)) {
      this.listeners.onFault('is not a JSON object', line);
    } else if (!value || isTooDeep(value)) {
      this.refuse(value ? `is nested more than ${MAX_DEPTH} deep` : 'is not valid JSON', line);
    } else {
      this.route(value, line);
    }
  }

  private route(value: Record<string, unknown>, line: string): void {
    const { id, method, params, result, error, type, session_id: session, data } = value;
    const hasId = typeof id === 'string' && id !== '' && id.length <= MAX_ID_CHARACTERS;

    if (hasId && method !== undefined) {
      const work = this.serve(id, method, params).finally(() => this.serving.delete(work));

      this.serving.add(work);
    } else if (typeof id === 'number' && method !== undefined) {
      this.answerError(id, new WireError('bad_params', 'The id must be a string.'));
    } else if (typeof type === 'string') {
      this.listeners.onEvent({ type, session_id: typeof session === 'string' ? session : undefined, data });
    } else if (hasId && error !== undefined && error !== null) {
      const { code, message } = failureSchema.safeParse(error).data ?? {
        code: 'bad_params',
        message: JSON.stringify(error),
      };

      this.pending.get(id)?.reject(new WireError(code, message));
    } else if (hasId && (this.pending.has(id) || 'result' in value)) {
      this.pending.get(id)?.resolve(result);
    } else {
      this.listeners.onFault('is no request, reply or event', line);
    }
  }

  private async serve(id: string, method: unknown, params: unknown): Promise<void> {
    try {
      if (typeof method !== 'string' || !Object.hasOwn(this.listeners.handlers, method)) {
        throw new WireError('method_not_implemented', `There is no method ${JSON.stringify(method)} here.`);
      }

      const line = encodeLine({ id, result: await this.handle(method as Method, params, id) });

      if (!line) {
        throw new WireError('internal', `The result of ${method} would be ${OVER_LIMIT}.`);
      }

      this.write(line);
    } catch (error) {
      this.answerError(id, error);
    }
  }

  private handle<Name extends Method>(method: Name, params: unknown, id: string): unknown {
    return this.listeners.handlers[method]?.(readParams(method, params), id);
  }
}
