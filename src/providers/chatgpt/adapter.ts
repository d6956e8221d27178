/** A ChatGPT subscription: the Responses format, signed in with Codex's login. */
import { BananaError } from '../../protocol/errors.ts';
import type { Connection, ModelEvent, Provider } from '../provider.ts';
import { Transport } from '../transport.ts';
import { createResponsesProvider, type ResponsesRoute } from '../wires/responses.ts';
import { claimsOf, loginPath, readLogin, signInError, type Tokens } from './login-file.ts';

const REFRESH_MARGIN_MS = 5 * 60_000;

function millisecondsLeft({ access_token }: Tokens): number {
  return (claimsOf(access_token).exp ?? Number.POSITIVE_INFINITY) * 1000 - Date.now();
}

function routeFor(connection: Connection, { access_token, account_id }: Tokens): ResponsesRoute {
  const account = account_id ?? claimsOf(access_token)['https://api.openai.com/auth']?.chatgpt_account_id;

  return {
    transport: new Transport({ ...connection, apiKey: access_token }),
    headers: {
      accept: 'text/event-stream',
      originator: 'banana',
      'openai-beta': 'responses=experimental',
      ...(account && { 'chatgpt-account-id': account }),
    },
  };
}

/** An interrupt ends the wait, while the refresh goes on and saves its tokens. */
async function refresh(
  connection: Connection,
  path: string,
  stale: Tokens,
  signal: AbortSignal,
): Promise<Tokens> {
  const { refreshLogin } = await import('./refresh.ts');

  signal.throwIfAborted();

  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);

    signal.addEventListener('abort', abort);
    refreshLogin(connection, path, stale)
      .finally(() => signal.removeEventListener('abort', abort))
      .then(resolve, reject);
  });
}

/** The file is read for every request, since Codex or another Banana may have renewed it. */
async function currentTokens(connection: Connection, path: string, signal: AbortSignal): Promise<Tokens> {
  const { tokens } = await readLogin(path);

  if (millisecondsLeft(tokens) > REFRESH_MARGIN_MS) {
    return tokens;
  }

  try {
    return await refresh(connection, path, tokens, signal);
  } catch (error) {
    if (error instanceof BananaError && error.code === 'unavailable' && millisecondsLeft(tokens) > 0) {
      return tokens;
    }

    throw error;
  }
}

export function createAdapter(connection: Connection): Provider {
  if (!connection.providerHost) {
    throw signInError('There is no ChatGPT login');
  }

  const path = loginPath(connection.providerHost);
  let token: string | undefined;
  let route: ResponsesRoute;

  const provider = createResponsesProvider(connection, () => route);

  function signInWith(tokens: Tokens): void {
    if (tokens.access_token !== token) {
      route = routeFor(connection, tokens);
      token = tokens.access_token;
    }
  }

  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    const tokens = await currentTokens(connection, path, signal);
    let hasBegun = false;

    signInWith(tokens);

    try {
      for await (const event of provider(request, signal)) {
        hasBegun = true;
        yield event;
      }
    } catch (error) {
      if (hasBegun || !(error instanceof BananaError && error.code === 'auth')) {
        throw error;
      }

      signInWith(await refresh(connection, path, tokens, signal));

      yield* provider(request, signal);
    }
  };
}
