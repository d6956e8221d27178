/** The relay's URL, and the link that a QR code holds. */

import { type Say, sayInEnglish } from '../i18n/language.ts';
import { tryOr } from '../platform/fallback.ts';
import { BananaError } from '../protocol/errors.ts';

const LINK_FRAGMENT = /#pair=([\w-]{22})\.([\w-]{22})$/;

export function isLoopbackName(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|\[::1\]|::1)$/.test(hostname);
}

/** Ends in a slash, so that routes can be appended. Throws unless it is HTTPS or on loopback. */
export function relayUrlOf(typed: string, say: Say = sayInEnglish): string {
  const url = tryOr(() => new URL(typed.trim().replace(/^ws/i, 'http')), undefined);

  if (url?.protocol !== 'https:' && !(url?.protocol === 'http:' && isLoopbackName(url.hostname))) {
    throw new BananaError(
      'invalid_input',
      say("The relay's URL must start with https://. Plain http:// is accepted on loopback only."),
    );
  }

  return `${url.origin}${url.pathname.replace(/\/*$/, '/')}`;
}

export interface PairingLink {
  relayUrl: string;
  ticket: string;
  /** In the fragment, which a browser never sends to the relay. */
  secret: string;
}

export function formatLink({ relayUrl, ticket, secret }: PairingLink): string {
  return `${relayUrl}#pair=${ticket}.${secret}`;
}

/** Undefined when the URL is no pairing link. */
export function parseLink(link: string): PairingLink | undefined {
  const [, ticket, secret] = LINK_FRAGMENT.exec(link.trim()) ?? [];

  return ticket && secret ? { relayUrl: relayUrlOf(link), ticket, secret } : undefined;
}
