/** From a connection as the user gave it to URLs and headers, and to text that is safe to show. */

import { unescape as percentDecode } from 'node:querystring';
import { isHttp } from '../platform/http.ts';
import { BananaError } from '../protocol/errors.ts';
import type { Connection, Vendor } from './provider.ts';

const ANTHROPIC_VERSION = '2023-06-01';
const KEY_HEADERS: Partial<Record<Vendor['wire'], string>> = {
  anthropic: 'x-api-key',
  gemini: 'x-goog-api-key',
};
const MAX_QUOTE_LENGTH = 400;

/** Shorter keys are placeholders, and hiding them would garble ordinary words. */
const MIN_SECRET_LENGTH = 4;

export type ServerConnection = Omit<Connection, 'model'>;

export interface Address {
  vendor: Vendor;
  /** The base URL without credentials or query. */
  shown: string;
  headers: Record<string, string>;
  urlOf(path: string): URL;
  /** Makes the server's words into one short line that holds none of the connection's secrets. */
  quote(text: string): string;
}

function parseUrl({ baseUrl, vendor }: ServerConnection): URL {
  const url = URL.parse(baseUrl);

  if (!isHttp(url)) {
    const example = vendor.baseUrl ?? 'http://localhost:8080/v1';

    throw new BananaError(
      'config',
      `The ${vendor.name} URL is not valid. Give one that starts with http:// or https://, such as ${example}.`,
    );
  }

  return url;
}

/** Users paste the bare host, the versioned root or the whole endpoint. */
function rootPath(url: URL, { wire, login }: Vendor): string {
  const path = url.pathname
    .replace(/\/+$/, '')
    .replace(/\/(chat\/completions|messages|responses|models(\/[^/]+:\w+)?)$/, '');

  if (wire === 'ollama') {
    return `${path.replace(/\/(v1|api|api\/chat)$/, '')}/api`;
  }

  // ChatGPT's backend has no version in its paths.
  if (login === 'codex' || /\/v\d+[a-z\d]*(\/|$)/.test(path)) {
    return path;
  }

  return `${path}/${wire === 'gemini' ? 'v1beta' : 'v1'}`;
}

function urlBelow(base: URL, root: string, path: string): URL {
  const url = new URL(path.startsWith('/') ? base.origin + path : `${base.origin}${root}/${path}`);

  url.search = [base.search, url.search].flatMap((query) => query.slice(1) || []).join('&');

  return url;
}

function headerValue(value: string | undefined, name: string): string {
  const trimmed = value?.trim() ?? '';

  if (/[^ -~]/.test(trimmed)) {
    throw new BananaError('config', `The ${name} has a line break or a non-ASCII character. Enter it again.`);
  }

  return trimmed;
}

function headersOf(wire: Vendor['wire'], key: string, targetPort: string): Record<string, string> {
  const keyHeader = KEY_HEADERS[wire];

  return {
    'user-agent': 'banana',
    ...(wire === 'anthropic' && { 'anthropic-version': ANTHROPIC_VERSION }),
    ...(key && (keyHeader ? { [keyHeader]: key } : { authorization: `Bearer ${key}` })),
    ...(targetPort && { 'x-target-port': targetPort }),
  };
}

export function addressOf(connection: ServerConnection): Address {
  const { vendor } = connection;
  const base = parseUrl(connection);
  const root = rootPath(base, vendor);
  const key = headerValue(connection.apiKey, `${vendor.name} API key`);

  const login = [base.username, base.password].map(percentDecode);
  const basic = base.username || base.password ? Buffer.from(login.join(':')).toString('base64') : '';
  const secrets = [key, basic, base.password, ...login, ...base.searchParams.values()]
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .sort((first, second) => second.length - first.length);

  return {
    vendor,
    shown: base.origin + base.pathname.replace(/\/+$/, ''),
    headers: {
      ...(basic && { authorization: `Basic ${basic}` }),
      ...headersOf(vendor.wire, key, headerValue(connection.targetPort, 'target port')),
    },
    urlOf: (path) => urlBelow(base, root, path),

    quote(text): string {
      const line = secrets
        .reduce((rest, secret) => rest.replaceAll(secret, '[hidden]'), text)
        .replace(/[\s\p{Cc}]+/gu, ' ')
        .trim();

      return line.length > MAX_QUOTE_LENGTH ? `${line.slice(0, MAX_QUOTE_LENGTH)}…` : line.replace(/\.$/, '');
    },
  };
}
