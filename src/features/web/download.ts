/** One request of a fetch, held to the addresses that it was cleared for. */
import type { LookupAddress } from 'node:dns';
import type { IncomingMessage } from 'node:http';
import {
  type HttpContext,
  type HttpRequest,
  readBody,
  redirectOf,
  requestPage,
  unreachable,
} from '../../platform/http.ts';
import { MisleadingNameError, type Resolver, resolveAsNamed } from '../../platform/networks.ts';
import { proxyFor } from '../../platform/proxy.ts';

const MAX_MEGABYTES = 10;

export const LOAD_SECONDS = 30;

export interface Route extends HttpContext {
  resolve: Resolver;
  /** The approval rests on the host's name, so its addresses must bear that out. */
  restsOnName: boolean;
}

export interface Download {
  url: URL;
  response: IncomingMessage;
  /** Empty for a redirect. */
  body: Buffer;
  redirect?: URL;
}

async function checkedAddresses(url: URL, { env, resolve }: Route): Promise<LookupAddress[] | undefined> {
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

export async function download(request: HttpRequest, route: Route): Promise<Download> {
  const { url } = request;
  const addresses = route.restsOnName ? await checkedAddresses(url, route) : undefined;
  const response = await requestPage({ ...request, addresses }, route);

  try {
    const redirect = redirectOf(response, url);

    return {
      url,
      response,
      redirect,
      body: redirect ? Buffer.alloc(0) : await readBody(response, url, MAX_MEGABYTES),
    };
  } finally {
    response.destroy();
  }
}
