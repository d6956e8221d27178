/** The Hugging Face hub's HTTP API. */

import type { IncomingMessage } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import * as z from 'zod/mini';
import { isHttp, limited, request, UNTRUSTED_CERTIFICATE } from '../../platform/http.ts';
import { BananaError, messageOf, systemCodeOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';

const DEFAULT_ENDPOINT = 'https://huggingface.co';
const SILENCE_MS = 60_000;
const MAX_REDIRECTS = 10;
const MAX_LISTING_LENGTH = 32 * 1024 * 1024;

/** A name becomes a path on the user's disk and a label on their screen. */
const UNSAFE_PATH = /(^|\/)\.{0,2}(\/|$)|[\\:\p{Cc}]/u;

const listingSchema = z.array(
  z.object({
    type: z.string(),
    path: z.string(),
    size: z.optional(z.number()),
    lfs: z.nullish(z.object({ oid: z.string() })),
  }),
);

export interface HubFile {
  path: string;
  size: number;
  /** The hub gives one for each large file. */
  sha256?: string;
}

/** The network failed, so the same request may yet succeed. */
export class NetworkFailure extends BananaError {
  constructor(host: string, cause: unknown) {
    const code = systemCodeOf(cause) ?? messageOf(cause);
    const remedy = UNTRUSTED_CERTIFICATE.test(code)
      ? 'If your network has a private certificate authority, name its file in NODE_EXTRA_CA_CERTS.'
      : 'Check the network and any proxy, then try again: a download resumes where it stopped.';

    super('unavailable', `The connection to ${host} failed (${code}). ${remedy}`);
  }
}

/** One repository on the hub that `HF_ENDPOINT` names. */
export class HubRepository {
  readonly host: string;
  readonly #endpoint: URL;
  readonly #token: string;

  constructor(
    readonly name: string,
    private readonly env: Environment,
  ) {
    const endpoint = URL.parse(`${(env.HF_ENDPOINT?.trim() || DEFAULT_ENDPOINT).replace(/\/+$/, '')}/`);

    if (!isHttp(endpoint)) {
      throw new BananaError('config', `HF_ENDPOINT is not a URL. Give one such as ${DEFAULT_ENDPOINT}.`);
    }

    this.#endpoint = endpoint;
    this.#token = env.HF_TOKEN?.trim() ?? '';
    this.host = endpoint.host;

    if (/[^!-~]/.test(this.#token)) {
      throw new BananaError('config', 'HF_TOKEN has a space or a non-ASCII character. Set it again.');
    }
  }

  async list(signal: AbortSignal): Promise<HubFile[]> {
    const files: HubFile[] = [];
    const tooLong = this.#notAHub('a list of files of over 32 MiB');
    let url: URL | null = new URL(`api/models/${this.name}/tree/main?recursive=true`, this.#endpoint);
    let length = 0;

    while (url) {
      const response = await this.#get(url, {}, signal);
      const next = /<([^>]+)>;\s*rel="next"/.exec(String(response.headers.link))?.[1];
      const chunks = this.read<string>(response.setEncoding('utf8'));
      const text = await readText(limited(chunks, MAX_LISTING_LENGTH - length, tooLong));

      length += text.length;
      files.push(...this.#parseListing(text));
      url = next ? URL.parse(next, url.href) : null;
    }

    return files;
  }

  /** The response has status 206 if it starts at `offset`, and otherwise holds the whole file. */
  open({ path }: HubFile, offset: number, signal: AbortSignal): Promise<IncomingMessage> {
    const encoded = path.split('/').map(encodeURIComponent).join('/');
    const url = new URL(`${this.name}/resolve/main/${encoded}`, this.#endpoint);

    return this.#get(url, offset > 0 ? { range: `bytes=${offset}-` } : {}, signal);
  }

  async *read<Chunk>(response: AsyncIterable<Chunk>): AsyncGenerator<Chunk> {
    try {
      yield* response;
    } catch (error) {
      throw new NetworkFailure(this.host, error);
    }
  }

  #parseListing(text: string): HubFile[] {
    try {
      return listingSchema
        .parse(JSON.parse(text))
        .filter(({ type, path }) => type === 'file' && !UNSAFE_PATH.test(path))
        .map(({ path, size = 0, lfs }) => ({ path, size, sha256: lfs?.oid.match(/^[\da-f]{64}$/)?.[0] }));
    } catch {
      throw this.#notAHub('something other than a list of files');
    }
  }

  async #get(first: URL, headers: Record<string, string>, signal: AbortSignal): Promise<IncomingMessage> {
    let url = first;

    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
      const response = await this.#send(url, headers, signal);
      const { statusCode: status = 0 } = response;

      if (status < 300) {
        return response;
      }

      response.destroy();

      if (status >= 400 || !response.headers.location) {
        throw this.#refusal(response, url);
      }

      const target = URL.parse(response.headers.location, url.href);

      if (target?.protocol !== 'https:' && target?.protocol !== url.protocol) {
        throw this.#notAHub('a redirect to an address that is not HTTPS');
      }

      url = target;
    }

    throw this.#notAHub(`more than ${MAX_REDIRECTS} redirects`);
  }

  #send(url: URL, given: Record<string, string>, signal: AbortSignal): Promise<IncomingMessage> {
    const isTrusted = this.#token && url.origin === this.#endpoint.origin;
    const headers = {
      'user-agent': 'banana',
      ...(isTrusted && { authorization: `Bearer ${this.#token}` }),
      ...given,
    };

    return request({ url, headers, silenceMs: SILENCE_MS }, { env: this.env, signal }).catch((error) => {
      throw error instanceof BananaError ? error : new NetworkFailure(url.host, error);
    });
  }

  #refusal({ statusCode: status = 0, headers }: IncomingMessage, url: URL): BananaError {
    const { name, host } = this;

    if (headers['x-error-code'] === 'GatedRepo') {
      return new BananaError(
        'auth',
        `${name} is gated. Accept its terms at ${this.#endpoint.origin}/${name}, and set HF_TOKEN to a token of that account.`,
      );
    }

    // The hub answers 401 for a repository that does not exist, so as not to reveal private ones.
    if (url.origin === this.#endpoint.origin && (status === 401 || status === 404)) {
      const remedy = this.#token ? 'and that HF_TOKEN is valid' : 'or set HF_TOKEN if it is private';

      return new BananaError('not_found', `${host} has no model ${name}. Check the name, ${remedy}.`);
    }

    if (status === 429 || status >= 500) {
      return new NetworkFailure(url.host, `status ${status}`);
    }

    return new BananaError(
      'unavailable',
      `${url.host} refused to serve ${name} (status ${status}). Set HF_ENDPOINT to a mirror that your network ` +
        'allows, or give the path of a .gguf file.',
    );
  }

  #notAHub(what: string): BananaError {
    return new BananaError('unavailable', `${this.host} sent ${what}. Check HF_ENDPOINT and any proxy.`);
  }
}
