/** Requests to one model server, with their failures in words for the user. */
import type { IncomingMessage } from 'node:http';
import {
  ConnectionPool,
  request,
  SilenceError,
  UNTRUSTED_CERTIFICATE,
  WRONG_PROTOCOL,
} from '../platform/http.ts';
import { type ProxyChoice, proxyFor } from '../platform/proxy.ts';
import { BananaError, messageOf, systemCodeOf } from '../protocol/errors.ts';
import type { Environment } from '../protocol/host.ts';
import { type Address, addressOf, type ServerConnection } from './address.ts';
import { failureFrom, unexpectedAnswer } from './failures.ts';
import { TransientError } from './retries.ts';

/** A server that has never answered is more likely absent than restarting, so the user hears soon. */
const MAX_FIRST_CONTACT_RETRIES = 2;
const PROXY_LOGIN_STATUS = 407;
const CONNECT_TIMEOUT_MS = 10_000;
const DEFAULT_SILENCE_MS = 15 * 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const MAX_SILENCE_RETRIES = 2;

export const MAX_ERROR_LENGTH = 64 * 1024;
export const MEBIBYTE = 1024 * 1024;
const MAX_LOOKUP_MEBIBYTES = 16;

/** The proxy answered in the server's place. */
function proxyRefusal({ shown }: Address, { url, variable }: ProxyChoice, status: number): BananaError {
  const reason = `The proxy ${url.host} answered ${status} for ${shown}`;

  if (status === PROXY_LOGIN_STATUS) {
    return new BananaError(
      'config',
      `${reason}. Put its login in ${variable}, as http://user:password@host:port.`,
    );
  }

  const remedy = `Check ${variable}, or add the host to NO_PROXY.`;

  return status >= 500
    ? new TransientError(reason, { remedy, maxRetries: MAX_FIRST_CONTACT_RETRIES })
    : new BananaError('config', `${reason}. ${remedy}`);
}

export interface ApiCall {
  /** Below the API's root, such as `messages`, unless it begins with a slash. */
  path: string;
  /** JSON. Without it the call is a GET. */
  body?: Buffer;
  headers?: Record<string, string>;
  /** The answer may hold credentials, so no error repeats it. */
  isSecret?: boolean;
}

export class Transport {
  readonly address: Address;
  readonly #silenceMs: number;
  readonly #env: Environment;
  readonly #proxy: ProxyChoice | undefined;
  readonly #pool = new ConnectionPool(true);
  #hasAnswered = false;

  constructor(connection: ServerConnection) {
    this.address = addressOf(connection);
    this.#env = connection.providerHost?.env ?? {};
    this.#proxy = proxyFor(this.address.urlOf(''), this.#env);
    this.#silenceMs = Math.min(connection.silenceTimeoutMs ?? DEFAULT_SILENCE_MS, LONGEST_TIMER_MS);
  }

  /** Resolves to a successful response, which the caller must read to its end or destroy. */
  async open(call: ApiCall, signal: AbortSignal): Promise<IncomingMessage> {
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
      throw error instanceof SilenceError
        ? this.#silence()
        : new TransientError(`The connection to ${this.address.shown} broke during the reply`);
    }
  }

  /** Fetches one JSON document. `interpret` may throw where its shape is wrong. */
  async lookUp<Document, Result>(
    call: ApiCall,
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

  async #send({ path, body, headers }: ApiCall, signal: AbortSignal): Promise<IncomingMessage> {
    const { address } = this;
    const proxy = this.#proxy;
    const options = {
      url: address.urlOf(path),
      method: body ? 'POST' : 'GET',
      headers: { ...address.headers, ...(body && { 'content-type': 'application/json' }), ...headers },
      body,
      pool: this.#pool,
      connectMs: CONNECT_TIMEOUT_MS,
      silenceMs: this.#silenceMs,
      proxyRefusal: proxy && ((status: number): Error => proxyRefusal(address, proxy, status)),
    };

    return request(options, { env: this.#env, signal }).catch((error: unknown) => {
      signal.throwIfAborted();

      if (error instanceof SilenceError) {
        throw this.#silence();
      }

      throw error instanceof BananaError ? error : this.#unreachable(error);
    });
  }

  #unreachable(error: unknown): BananaError {
    const { shown, vendor, quote } = this.address;
    const proxy = this.#proxy;
    const code = systemCodeOf(error) ?? quote(messageOf(error));
    const route = proxy ? ` through the proxy ${proxy.url.host}` : '';
    const reason = `Could not reach ${vendor.name}${route} (${code})`;

    if (UNTRUSTED_CERTIFICATE.test(code)) {
      const owner = proxy ? `the proxy or ${shown}` : shown;
      const remedy = `If ${owner} has a private certificate authority, name its file in NODE_EXTRA_CA_CERTS.`;

      return new BananaError('unavailable', `${reason}: its certificate is not trusted. ${remedy}`);
    }

    if (WRONG_PROTOCOL.test(code)) {
      const where = proxy ? `${proxy.variable} and ${shown}` : shown;

      return new BananaError('config', `${reason}. Check the port and the http or https in ${where}.`);
    }

    const network = vendor.isLocal ? '' : ' Is the network up?';

    return new TransientError(reason, {
      remedy: proxy
        ? `Check ${proxy.variable} and NO_PROXY.`
        : `Is the server running at ${shown}?${network}`,
      maxRetries: this.#hasAnswered || code === 'ECONNRESET' ? undefined : MAX_FIRST_CONTACT_RETRIES,
    });
  }

  #silence(): BananaError {
    return new TransientError(`${this.address.shown} sent nothing for ${this.#silenceMs / 1000} s`, {
      remedy: 'Check the server, or choose a faster model.',
      maxRetries: MAX_SILENCE_RETRIES,
    });
  }
}
