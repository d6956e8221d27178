/** From a connection as the user gave it to URLs and headers, and to text that is safe to show. */

import { unescape as percentDecode } from 'node:querystring';
import { secretsInHeader } from '../platform/header-secrets.ts';
import { isHttp } from '../platform/http.ts';
import { BananaError } from '../protocol/errors.ts';
import type { Connection, Vendor } from './provider.ts';

const ANTHROPIC_VERSION = '2023-06-01';
const KEY_HEADERS: Partial<Record<Vendor['wire'], string>> = {
  anthropic: 'x-api-key',
  gemini: 'x-goog-api-key',
};
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;
/** These describe the request's own bytes and connection. */
const RESERVED_HEADER = /^(content-length|transfer-encoding|accept-encoding|connection)$/;
/** Where a cloud's own part of a pasted path begins. */
const CLOUD_PATH = /\/(openai|anthropic)(\/(v1|deployments\/.*))?$|\/publishers\/.*$|\/v1$/;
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
    const example = vendor.baseUrl ?? vendor.accountUrl?.example ?? 'http://localhost:8080/v1';

    throw new BananaError(
      'config',
      `The ${vendor.name} URL is not valid. Give one that starts with http:// or https://, such as ${example}.`,
    );
  }

  // Azure's portal shows URLs of its dated API, whose versions `/openai/v1` refuses.
  if (vendor.apiRoot && /^\d{4}-/.test(url.searchParams.get('api-version') ?? '')) {
    url.searchParams.delete('api-version');
  }

  return url;
}

/** Users paste the bare host, the versioned root or the whole endpoint. */
function rootPath(url: URL, { wire, login, apiRoot, baseUrl = '' }: Vendor): string {
  const path = url.pathname
    .replace(/\/+$/, '')
    .replace(/\/(chat\/completions|messages|responses|models(\/[^/]+:\w+)?)$/, '');
  const usual = URL.parse(baseUrl);

  if (apiRoot) {
    return path.replace(CLOUD_PATH, '') + apiRoot;
  }

  // Some vendors keep their API below a path, as Groq does below `/openai/v1`.
  if (path === '' && url.origin === usual?.origin && usual.pathname !== '/') {
    return usual.pathname;
  }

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

function keyHeaders({ vendor, keyIsToken }: ServerConnection, key: string): Record<string, string> {
  const name = (!keyIsToken && (vendor.keyHeader ?? KEY_HEADERS[vendor.wire])) || 'authorization';

  return key ? { [name]: name === 'authorization' ? `Bearer ${key}` : key } : {};
}

function usualHeaders(connection: ServerConnection): Record<string, string> {
  const { vendor, quotaProject } = connection;
  const targetPort = headerValue(connection.targetPort, 'target port');

  return {
    'user-agent': 'banana',
    // Vertex takes the version in the body.
    ...(vendor.wire === 'anthropic' &&
      vendor.login !== 'google' && { 'anthropic-version': ANTHROPIC_VERSION }),
    ...(targetPort && { 'x-target-port': targetPort }),
    ...(quotaProject && { 'x-goog-user-project': headerValue(quotaProject, 'quota project') }),
  };
}

function userHeaders({ vendor, headers = {} }: ServerConnection): Record<string, string> {
  for (const [name, value] of Object.entries(headers)) {
    // The name is not repeated: in a line that lacks its colon, it runs on into the secret.
    if (!HEADER_NAME.test(name)) {
      throw new BananaError(
        'config',
        `A header for ${vendor.name} has a space or a sign in its name. Check providers.${vendor.id}.headers${vendor.tokenVariable ? ' and ANTHROPIC_CUSTOM_HEADERS' : ''}.`,
      );
    }

    if (RESERVED_HEADER.test(name)) {
      throw new BananaError('config', `The header ${name} cannot be set for ${vendor.name}. Remove it.`);
    }

    headerValue(value, `header ${name} for ${vendor.name}`);
  }

  return headers;
}

export function addressOf(connection: ServerConnection): Address {
  const { vendor } = connection;
  const base = parseUrl(connection);
  const root = rootPath(base, vendor);
  const key = headerValue(connection.apiKey, `${vendor.name} API key`);
  const added = userHeaders(connection);

  const login = [base.username, base.password].map(percentDecode);
  const basic = base.username || base.password ? Buffer.from(login.join(':')).toString('base64') : '';
  const secrets = [key, basic, base.password, ...login, ...base.searchParams.values()]
    .concat(Object.values(added).flatMap(secretsInHeader))
    .filter((secret) => secret.length >= MIN_SECRET_LENGTH)
    .sort((first, second) => second.length - first.length);

  return {
    vendor,
    shown: base.origin + base.pathname.replace(/\/+$/, ''),
    headers: {
      ...(basic && { authorization: `Basic ${basic}` }),
      ...usualHeaders(connection),
      ...keyHeaders(connection, key),
      ...added,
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
