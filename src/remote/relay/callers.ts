/** Who is calling, and whether they came over TLS. */
import type { IncomingHttpHeaders } from 'node:http';
import ipaddr from 'ipaddr.js';

/** One customer is given a whole /64. */
const IPV6_NETWORK_PARTS = 4;

export interface Caller {
  headers: IncomingHttpHeaders;
  /** Of the connection itself, which may be the proxy's. */
  address: string;
}

/** The last entry is the nearest proxy's own. The caller may have written any before it. */
function forwarded({ headers }: Caller, name: string): string | undefined {
  return headers[`x-forwarded-${name}`]?.toString().split(',').at(-1)?.trim();
}

/** What pairing tries are counted under. */
export function networkKeyOf(caller: Caller, behindProxy: boolean): string {
  const named = behindProxy ? forwarded(caller, 'for') : undefined;
  const text = [named, caller.address].find((address) => address && ipaddr.isValid(address));
  const address = ipaddr.process(text ?? '0.0.0.0');

  return address instanceof ipaddr.IPv6
    ? address.parts.slice(0, IPV6_NETWORK_PARTS).join(':')
    : address.toString();
}

/** For a relay with no certificate of its own: the caller is on this machine, or a proxy vouches for TLS. */
export function allowsPlainHttp(caller: Caller, behindProxy: boolean): boolean {
  const protocol = forwarded(caller, 'proto');
  const isLocal = ipaddr.isValid(caller.address) && ipaddr.process(caller.address).range() === 'loopback';

  return protocol === undefined ? isLocal : /^(https|wss)$/.test(protocol) && (isLocal || behindProxy);
}

/** The relay's address as the caller knows it. */
export function publicUrlOf(caller: Caller, behindProxy: boolean): string {
  const host = (behindProxy && forwarded(caller, 'host')) || caller.headers.host;

  return URL.parse(`https://${host}`)?.origin ?? 'https://127.0.0.1';
}
