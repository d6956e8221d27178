import type { Agent, IncomingMessage } from 'node:http';
import { BananaError, messageOf, systemCodeOf } from '../protocol/errors.ts';
import { type Address, addressOf, type ServerConnection } from './address.ts';
import { failureFrom, unexpectedAnswer } from './failures.ts';
import { TransientError } from './retries.ts';

const CONNECT_TIMEOUT_MS = 10_000;
const DEFAULT_SILENCE_MS = 15 * 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const IDLE_SOCKET_MS = 60_000;
const MAX_SILENCE_RETRIES = 2;

/** A server that has never answered is more likely absent than restarting, so the user hears soon. */
const MAX_FIRST_CONTACT_RETRIES = 2;

export const MAX_ERROR_LENGTH = 64 * 1024;
export const MEBIBYTE = 1024 * 1024;
const MAX_LOOKUP_MEBIBYTES = 16;

export interface Call {
  /** Below the API's root, such as `messages`. */
  path: string;
  /** JSON. Without it the call is a GET. */
  body?: Buffer;
  headers?: Record<string, string>;
}

/** HTTP to one server, over connections that are kept alive. */
export class Transport {
  readonly address: Address;
  readonly #silenceMs: number;
  #agent: Agent | undefined;
  #hasAnswered = false;

  constructor(connection: ServerConnection) {
    this.address = addressOf(connection);
    this.#silenceMs = Math.min(connection.silenceTimeoutMs ?? DEFAULT_SILENCE_MS, LONGEST_TIMER_MS);
  }

  /** Resolves to a successful response, which the caller must read to its end or destroy. */
  async open(call: Call, signal: AbortSignal): Promise<IncomingMessage> {
    const response = await this.#send(call, signal);
    const { statusCode: status = 0, headers } = response;

    this.#hasAnswered = true;

    if (status >= 300) {
      // The status says enough when the body breaks off.
      const body = await this.#readUpTo(response, MAX_ERROR_LENGTH).catch(() => '');

      throw failureFrom(this.address, { status, headers, body: body.slice(0, MAX_ERROR_LENGTH) });
    }

    return response;
  }

  /** The response's text as it arrives. Leaving early leaves the response open. */
  async *read(response: IncomingMessage): AsyncGenerator<string> {
    try {
      yield* response.setEncoding('utf8').iterator({ destroyOnReturn: false });
    } catch (error) {
      throw error instanceof BananaError
        ? error
        : new TransientError(`The connection to ${this.address.shown} broke during the reply`);
    }
  }

  /** Fetches one JSON document. `interpret` may throw where its shape is wrong. */
  async lookUp<Document, Result>(
    call: Call,
    signal: AbortSignal,
    interpret: (document: Document) => Result,
  ): Promise<Result> {
    const limit = MAX_LOOKUP_MEBIBYTES * MEBIBYTE;
    const text = await this.#readUpTo(await this.open(call, signal), limit);

    if (text.length > limit) {
      throw unexpectedAnswer(this.address, `an answer of over ${MAX_LOOKUP_MEBIBYTES} MiB`);
    }

    if (text.trimStart().startsWith('<')) {
      throw unexpectedAnswer(this.address, 'a web page instead of JSON');
    }

    try {
      return interpret(JSON.parse(text));
    } catch {
      throw unexpectedAnswer(this.address, `an unexpected answer: ${this.address.quote(text)}`);
    }
  }

  async #readUpTo(response: IncomingMessage, limit: number): Promise<string> {
    let text = '';

    for await (const chunk of this.read(response)) {
      text += chunk;

      if (text.length > limit) {
        response.destroy();
        break;
      }
    }

    return text;
  }

  #send(call: Call, signal: AbortSignal): Promise<IncomingMessage> {
    const url = this.address.urlOf(call.path);
    // Importing these as ES modules would run all their lazy getters, which on Node 22 load undici.
    const http = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');

    signal.throwIfAborted();
    this.#agent ??= new http.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS });

    const request = http.request(url, {
      agent: this.#agent,
      method: call.body ? 'POST' : 'GET',
      headers: {
        ...this.address.headers,
        ...(call.body && { 'content-type': 'application/json' }),
        ...call.headers,
      },
      timeout: CONNECT_TIMEOUT_MS,
    });
    let response: IncomingMessage | undefined;

    const abort = (): void => void (response ?? request).destroy(new Error('aborted'));

    signal.addEventListener('abort', abort);
    request.once('close', () => signal.removeEventListener('abort', abort));

    // This replaces the first timeout once the socket has connected.
    request.setTimeout(this.#silenceMs, () => {
      (response ?? request).destroy(request.socket?.connecting ? new Error('timed out') : this.#silence());
    });

    return new Promise((resolve, reject) => {
      request.once('response', (incoming) => {
        response = incoming;
        resolve(incoming);
      });

      request.on('error', (error) => {
        // The server closed an idle connection just as it was taken up again.
        if (!response && request.reusedSocket && /^(ECONNRESET|EPIPE)$/.test(systemCodeOf(error) ?? '')) {
          resolve(Promise.resolve().then(() => this.#send(call, signal)));
        } else {
          reject(error instanceof BananaError ? error : this.#unreachable(error));
        }
      });

      request.end(call.body);
    });
  }

  #silence(): BananaError {
    return new TransientError(`${this.address.shown} sent nothing for ${this.#silenceMs / 1000} s`, {
      remedy: 'Check the server, or choose a faster model.',
      maxRetries: MAX_SILENCE_RETRIES,
    });
  }

  #unreachable(error: Error): BananaError {
    const { shown, vendor, quote } = this.address;
    const code = systemCodeOf(error) ?? quote(messageOf(error));
    const reason = `Could not reach ${vendor.name} (${code})`;

    if (/CERT|SIGNATURE/.test(code)) {
      const remedy = `If ${shown} has a private certificate authority, name its file in NODE_EXTRA_CA_CERTS.`;

      return new BananaError('unavailable', `${reason}: its certificate is not trusted. ${remedy}`);
    }

    if (/^(EPROTO|ERR_SSL_WRONG|HPE_)/.test(code)) {
      return new BananaError('config', `${reason}. Check the port and the http or https in ${shown}.`);
    }

    const wasConnected = this.#hasAnswered || code === 'ECONNRESET';

    return new TransientError(reason, {
      remedy: `Is the server running at ${shown}?`,
      maxRetries: wasConnected ? undefined : MAX_FIRST_CONTACT_RETRIES,
    });
  }
}
