/** Where a phone may have the relay send notifications. The relay must not become a way into its own network. */
import type { LookupAddress } from 'node:dns';
import { networkOf, type Resolver, resolveAsNamed } from '../../platform/networks.ts';

/** HTTPS on its usual port at a public host, or an origin that the relay's operator has named. */
export function allowsEndpoint(endpoint: string, allowedOrigins: readonly string[]): boolean {
  const url = URL.parse(endpoint);

  if (!url || url.username || url.password) {
    return false;
  }

  return (
    allowedOrigins.includes(url.origin) ||
    (url.protocol === 'https:' && !url.port && networkOf(url) === 'public')
  );
}

/** The addresses to connect to. Throws where a public name leads to a private address. */
export async function addressesOf(
  endpoint: string,
  allowedOrigins: readonly string[],
  resolve: Resolver,
): Promise<LookupAddress[]> {
  if (!allowsEndpoint(endpoint, allowedOrigins)) {
    throw new Error('the endpoint is not allowed');
  }

  const url = new URL(endpoint);

  return allowedOrigins.includes(url.origin)
    ? resolve(url.hostname.replace(/[[\]]/g, ''))
    : resolveAsNamed(url, resolve);
}
