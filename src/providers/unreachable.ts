/** Says why a request got no answer from the server at all. */

import { UNTRUSTED_CERTIFICATE, WRONG_PROTOCOL } from '../platform/http.ts';
import type { ProxyChoice } from '../platform/proxy.ts';
import { BananaError, messageOf, systemCodeOf } from '../protocol/errors.ts';
import type { Address } from './address.ts';
import { TransientError } from './retries.ts';

/** A server that has never answered is more likely absent than restarting, so the user hears soon. */
const MAX_FIRST_CONTACT_RETRIES = 2;

export const PROXY_LOGIN_STATUS = 407;

interface Attempt {
  address: Address;
  proxy: ProxyChoice | undefined;
  hasAnswered: boolean;
}

export function unreachable({ address, proxy, hasAnswered }: Attempt, error: unknown): BananaError {
  const { shown, vendor, quote } = address;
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
    remedy: proxy ? `Check ${proxy.variable} and NO_PROXY.` : `Is the server running at ${shown}?${network}`,
    maxRetries: hasAnswered || code === 'ECONNRESET' ? undefined : MAX_FIRST_CONTACT_RETRIES,
  });
}

/** The proxy answered in the server's place. */
export function proxyRefusal(
  { shown }: Address,
  { url, variable }: ProxyChoice,
  status: number,
): BananaError {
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
