/** Which network a host is on, by its name and by its addresses. */
import type { LookupAddress } from 'node:dns';
import ipaddr from 'ipaddr.js';
import type { Environment } from '../protocol/host.ts';
import { unreachable } from './http.ts';
import { proxyFor } from './proxy.ts';

/** `private` is all that is neither this machine nor the public internet: link-local and reserved too. */
export type Network = 'public' | 'loopback' | 'private';

export type Resolver = (name: string) => Promise<LookupAddress[]>;

const LOOPBACK_NAME = /(^|\.)localhost$/;
const PRIVATE_NAME =
  /^[^.]*$|\.(internal|intranet|private|local|localdomain|lan|home|corp|arpa|svc|consul|test|invalid)$/;
const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

/** Networks with IPv6 alone reach every IPv4 site through addresses that end in the site's own. */
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');
const IPV4_BYTES = 4;

/** A URL's host without the brackets of IPv6 or a closing dot. */
export function bareHostOf(url: URL): string {
  return url.hostname.replace(/[[\]]|\.+$/g, '');
}

function networkOfAddress(address: ipaddr.IPv4 | ipaddr.IPv6): Network {
  const range = address.range();

  // Dev servers that listen everywhere print 0.0.0.0 as their address.
  if (range === 'loopback' || address.toString() === '0.0.0.0') {
    return 'loopback';
  }

  if (address instanceof ipaddr.IPv4) {
    return range === 'unicast' ? 'public' : 'private';
  }

  const isPublic = address.match(NAT64)
    ? ipaddr.fromByteArray(address.toByteArray().slice(-IPV4_BYTES)).range() === 'unicast'
    : range === 'unicast' && address.match(GLOBAL_IPV6);

  return isPublic ? 'public' : 'private';
}

function networkOfHost(host: string): Network {
  if (ipaddr.isValid(host)) {
    return networkOfAddress(ipaddr.parse(host));
  }

  if (LOOPBACK_NAME.test(host)) {
    return 'loopback';
  }

  return PRIVATE_NAME.test(host) ? 'private' : 'public';
}

/** By its looks alone. Parsing the URL has already turned decimal, octal and hex hosts into dotted ones. */
export function networkOf(url: URL): Network {
  return networkOfHost(bareHostOf(url));
}

export class MisleadingNameError extends Error {
  constructor(
    host: string,
    readonly address: string,
  ) {
    super(`${host} resolves to ${address}, which is not on the network that its name suggests.`);
  }
}

/** The host's addresses, if all are where its name suggests. Connect to these, and never look it up again. */
export async function resolveAsNamed(url: URL, resolve: Resolver): Promise<LookupAddress[]> {
  const addresses = await resolve(url.hostname.replace(/[[\]]/g, ''));
  const stray = addresses.find(({ address }) => networkOfHost(address) !== networkOf(url));

  if (stray) {
    throw new MisleadingNameError(url.hostname, stray.address);
  }

  return addresses;
}

/** As `resolveAsNamed`, with errors for a model. Undefined where the look-up is left to the user's proxy. */
export async function checkedAddresses(
  url: URL,
  env: Environment,
  resolve: Resolver,
): Promise<LookupAddress[] | undefined> {
  try {
    return await resolveAsNamed(url, resolve);
  } catch (error) {
    if (error instanceof MisleadingNameError) {
      throw error;
    }

    // Behind a proxy, often only the proxy can look up public names.
    if (proxyFor(url, env)) {
      return undefined;
    }

    throw unreachable(url, env, error);
  }
}
