import type { Agent, ClientRequest, IncomingMessage } from 'node:http';
import { agentFor, type ProxyChoice, proxyFor } from '../platform/proxy.ts';
import { BananaError, systemCodeOf } from '../protocol/errors.ts';
import type { Environment } from '../protocol/host.ts';
import { type Address, addressOf, type ServerConnection } from './address.ts';
import { failureFrom, unexpectedAnswer } from './failures.ts';
import { TransientError } from './retries.ts';
import { PROXY_LOGIN_STATUS, proxyRefusal, unreachable } from './unreachable.ts';

const CONNECT_TIMEOUT_MS = 10_000;
const DEFAULT_SILENCE_MS = 15 * 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const IDLE_SOCKET_MS = 60_000;
const MAX_SILENCE_RETRIES = 2;

export const MAX_ERROR_LENGTH = 64 * 1024;
export const MEBIBYTE = 1024 * 1024;
const MAX_LOOKUP_MEBIBYTES = 16;

export interface Call {
  /** Below the API's root, such as `messages`, unless it begins with a slash. */
  path: string;
  /** JSON. Without it the call is a GET. */
  body?: Buffer;
  headers?: Record<string, string>;
  /** The answer may hold credentials, so no error repeats it. */
  isSecret?: boolean;
}

/** HTTP to one server, over connections that are kept alive. */
export class Transport {
  readonly address: Address;
  readonly #silenceMs: number;
  readonly #env: Environment;
  readonly #proxy: ProxyChoice | undefined;
  #agent: Agent | undefined;
  #tunnels = new AbortController();
  #hasAnswered = false;

  constructor(connection: ServerConnection) {
    this.address = addressOf(connection);
    this.#env = connection.surroundings?.env ?? {};
    this.#proxy = proxyFor(this.address.urlOf(''), this.#env);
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

      if (this.#proxy && status === PROXY_LOGIN_STATUS) {
        throw proxyRefusal(this.address, this.#proxy, status);
      }

      throw failureFrom(this.address, {
        status,
        headers,
        body: call.isSecret ? '' : body.slice(0, MAX_ERROR_LENGTH),
      });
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
      const quoted = call.isSecret ? '' : `: ${this.address.quote(text)}`;

      throw unexpectedAnswer(this.address, `an unexpected answer${quoted}`);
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

  async #send(call: Call, signal: AbortSignal): Promise<IncomingMessage> {
    const url = this.address.urlOf(call.path);
    // Importing these as ES modules would run all their lazy getters, which on Node 22 load undici.
    const http = process.getBuiltinModule(url.protocol === 'https:' ? 'node:https' : 'node:http');

    this.#agent ??=
      (await agentFor(url, this.#env, { keepAlive: true, signal: this.#tunnels.signal })) ??
      new http.Agent({ keepAlive: true, timeout: IDLE_SOCKET_MS });

    signal.throwIfAborted();

    const request = http.request(url, {
      agent: this.#agent,
      method: call.body ? 'POST' : 'GET',
      headers: {
        ...this.address.headers,
        ...(call.body && { 'content-type': 'application/json' }),
        ...call.headers,
      },
    });
    let response: IncomingMessage | undefined;

    const abort = (): void => void (response ?? request).destroy(new Error('aborted'));

    const giveUpConnecting = (): void => {
      if (request.socket?.connecting) {
        request.destroy(new Error('timed out'));
      }
    };
    // Timers run before input is read, so a process that was busy first looks at what has arrived meanwhile.
    const deadline = setTimeout(() => setImmediate(giveUpConnecting), CONNECT_TIMEOUT_MS);

    signal.addEventListener('abort', abort);
    request.once('close', () => {
      clearTimeout(deadline);
      signal.removeEventListener('abort', abort);
    });

    // This takes effect once the socket has connected.
    request.setTimeout(this.#silenceMs, () => (response ?? request).destroy(this.#silence()));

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

      if (this.#proxy) {
        this.#watchTunnel(request, this.#proxy, signal, reject);
      }

      request.end(call.body);
    });
  }

  /** Until the proxy has answered, the request has no socket, so neither its timeout nor `destroy` works. */
  #watchTunnel(
    request: ClientRequest,
    proxy: ProxyChoice,
    signal: AbortSignal,
    fail: (error: Error) => void,
  ): void {
    const giveUp = (): void => {
      fail(this.#unreachable(new Error('timed out')));
      this.#tunnels.abort();
      this.#tunnels = new AbortController();
      this.#agent = undefined;
    };
    const timer = setTimeout(giveUp, CONNECT_TIMEOUT_MS);
    const stopWatching = (): void => {
      clearTimeout(timer);
      signal.removeEventListener('abort', giveUp);
    };

    signal.addEventListener('abort', giveUp);
    request.once('socket', stopWatching).once('close', stopWatching);
    request.once('proxyConnect', ({ statusCode = 200 }: { statusCode?: number }) => {
      if (statusCode !== 200) {
        fail(proxyRefusal(this.address, proxy, statusCode));
        request.destroy();
      }
    });
  }

  #unreachable(error: Error): BananaError {
    return unreachable({ address: this.address, proxy: this.#proxy, hasAnswered: this.#hasAnswered }, error);
  }

  #silence(): BananaError {
    return new TransientError(`${this.address.shown} sent nothing for ${this.#silenceMs / 1000} s`, {
      remedy: 'Check the server, or choose a faster model.',
      maxRetries: MAX_SILENCE_RETRIES,
    });
  }
}
