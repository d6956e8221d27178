/** OAuth sign-in in the user's browser, which comes back to a port on loopback. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { auth, computeScopeUnion } from '@modelcontextprotocol/client';
import { isHttp } from '../../platform/http.ts';
import { startWithoutTerminals } from '../../platform/watchdog.ts';
import { providerFor } from './oauth.ts';
import { proxiedFetch } from './proxied-fetch.ts';
import type { WebTarget } from './settings.ts';
import type { McpContext, SignInUser } from './surroundings.ts';
import type { Login, TokenStore } from './token-store.ts';

const TIME_LIMIT_MINUTES = 5;

const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['open'],
  win32: ['rundll32', 'url.dll,FileProtocolHandler'],
};

interface SignInRequest extends McpContext, SignInUser {
  name: string;
  target: WebTarget;
  tokens: TokenStore;
}

function openBrowser(url: URL, { name, env, say, emit }: SignInRequest): void {
  const [program = '', ...args] = env.BROWSER ? [env.BROWSER] : (OPENERS[process.platform] ?? ['xdg-open']);

  // The server chooses this address, and an opener would start any program that a scheme names.
  if (!isHttp(url)) {
    throw new Error(say('Its sign-in address is not a web page.'));
  }

  emit({ type: 'notice', level: 'info', text: say('To sign in to {0}, open {1}', name, url.href) });
  startWithoutTerminals(program, [...args, url.href], {
    env,
    detached: true,
    outlivesUs: true,
    stdio: ['ignore', 'ignore', 'ignore'],
  })
    // Without a browser, the user has the address above.
    .on('error', () => {})
    .unref();
}

/** Emits `callback` with the query of the one request that carries `state`. */
function callbackServer(state: string, { say }: SignInRequest): Server {
  const server = createServer((request, response) => {
    const query = URL.parse(request.url ?? '', 'http://127.0.0.1')?.searchParams;
    const isOurs = query?.get('state') === state;

    response.writeHead(isOurs ? 200 : 400, { 'content-type': 'text/plain; charset=utf-8' });
    response.end(isOurs ? say('You can close this page and go back to Banana.') : '', () => {
      if (isOurs) {
        server.emit('callback', query);
      }
    });
  });

  return server;
}

export async function signIn(request: SignInRequest): Promise<void> {
  const { target, tokens, env, say } = request;
  const { callbackPort, scope: wanted } = target.oauth;
  const timeLimit = AbortSignal.timeout(TIME_LIMIT_MINUTES * 60_000);
  const signal = AbortSignal.any([request.signal, timeLimit]);
  const state = randomUUID();
  const server = callbackServer(state, request);
  // The port differs each time, so the client is registered afresh.
  const login: Login = {};

  try {
    await once(server.listen(callbackPort ?? 0, '127.0.0.1'), 'listening');

    // A client that was registered by hand usually names `localhost`.
    const host = callbackPort ? 'localhost' : '127.0.0.1';
    const redirectUrl = `http://${host}:${(server.address() as AddressInfo).port}/callback`;
    const open = (url: URL): void => openBrowser(url, request);
    const provider = providerFor(login, target.oauth, { redirectUrl, state, open });
    const scope = computeScopeUnion(wanted, (await tokens.read()).tokens?.scope, tokens.challenge.scope);
    const options = { ...tokens.challenge, serverUrl: target.url, scope, fetchFn: proxiedFetch(env, signal) };

    await auth(provider, options);

    const [query] = (await once(server, 'callback', { signal })) as [URLSearchParams];
    const authorizationCode = query.get('code');

    if (!authorizationCode) {
      throw new Error(say('The sign-in was refused ({0}).', query.get('error') ?? '?'));
    }

    await auth(provider, { ...options, authorizationCode, iss: query.get('iss') ?? undefined });
    await tokens.update(async () => login);
  } catch (error) {
    throw timeLimit.aborted
      ? new Error(say('Nobody signed in within {0} minutes.', TIME_LIMIT_MINUTES))
      : error;
  } finally {
    server.close().closeAllConnections();
  }
}
