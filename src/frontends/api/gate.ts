/** Who may come in: the token, and the checks that keep web pages out. */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { BananaError } from '../../protocol/errors.ts';

export const UNAUTHORISED = 'Unauthorized: Invalid token';

/** What a desktop app that loads its page from disk sends. */
const LOCAL_APP = 'file://';

export interface GateOptions {
  /** Undefined under `--no-auth`. */
  token: string | undefined;
  allowedHosts: readonly string[];
  allowedOrigins: readonly string[];
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text, 'utf16le').digest();
}

function hostUrl(host: string): URL | null {
  return /[\s/\\@?#]/.test(host) ? null : URL.parse(`http://${host}`);
}

/** As a browser sends it. `URL.origin` would turn every scheme of an app or an extension into "null". */
function originOf(written: string): string {
  const url = URL.parse(written.trim());

  if (!url || !/^[\w+.-]+:\/\/[^*]*$/.test(written.trim())) {
    throw new BananaError(
      'config',
      `"${written}" in api.allowedOrigins is not an origin. Write one like http://localhost:5173.`,
    );
  }

  return `${url.protocol}//${url.host}`.toLowerCase();
}

export class Gate {
  private readonly tokenDigest: Buffer | undefined;
  private readonly hosts: readonly (string | undefined)[];
  private readonly origins: readonly string[];

  constructor({ token, allowedHosts, allowedOrigins }: GateOptions) {
    this.tokenDigest = token === undefined ? undefined : digest(token);
    this.hosts = ['localhost', ...allowedHosts].map((host) => hostUrl(host.trim())?.hostname);
    // Any page saved on disk has that origin too, so only the token tells the app from it.
    this.origins = [...allowedOrigins.map(originOf), ...(token === undefined ? [] : [LOCAL_APP])];
  }

  get needsToken(): boolean {
    return this.tokenDigest !== undefined;
  }

  /** Digests are compared, so the time tells neither the token's length nor how much of it was right. */
  accepts(token: string | null | undefined): boolean {
    return (
      !this.tokenDigest || (typeof token === 'string' && timingSafeEqual(digest(token), this.tokenDigest))
    );
  }

  isListed(origin: string): boolean {
    return this.origins.includes(origin.toLowerCase());
  }

  /** Why a request may not come in, if it may not. */
  objectionTo({ host = '', origin, 'sec-fetch-site': site }: IncomingHttpHeaders): string | undefined {
    const url = hostUrl(host);

    // A page can point a name of its own at this machine, but cannot do that with an address.
    if (!url || !(isIP(url.hostname.replace(/^\[|\]$/g, '')) || this.hosts.includes(url.hostname))) {
      return 'Forbidden: this Host is not allowed. Add it to api.allowedHosts in config.json.';
    }

    // Some socket libraries send the server's own origin, under which there is no page.
    const isWelcome =
      origin === undefined
        ? site !== 'cross-site' && site !== 'same-site'
        : this.isListed(origin) || URL.parse(origin)?.origin === url.origin;

    return isWelcome
      ? undefined
      : 'Forbidden: this Origin is not allowed. Add it to api.allowedOrigins in config.json.';
  }
}
