/** The parts of OAuth that need no person: sending the token, and getting a fresh one. */
import {
  type AuthProvider,
  auth,
  ClientCredentialsProvider,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  PrivateKeyJwtProvider,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { SignInNeeded } from './failures.ts';
import { proxiedFetch } from './proxied-fetch.ts';
import type { OAuthSettings, WebTarget } from './settings.ts';
import type { Login, TokenStore } from './token-store.ts';

/** Less than another process waits for the lock. */
const REFRESH_TIMEOUT_MS = 20_000;
const UNUSED_REDIRECT = 'http://127.0.0.1/callback';

interface Browser {
  redirectUrl: string;
  state?: string;
  open(url: URL): void;
}

/** The SDK's view of `login`, which it changes in place. */
export function providerFor(login: Login, settings: OAuthSettings, browser: Browser): OAuthClientProvider {
  const { clientId, clientSecret, clientMetadataUrl } = settings;
  const { redirectUrl, state } = browser;
  let verifier = '';
  let discovery: OAuthDiscoveryState | undefined;

  return {
    redirectUrl,
    clientMetadataUrl,
    sdkLogger: {},
    clientMetadata: {
      client_name: 'Banana',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
    },
    state: () => state ?? '',
    clientInformation: () => (clientId ? { client_id: clientId, client_secret: clientSecret } : login.client),
    saveClientInformation(client): void {
      login.client = clientId ? undefined : client;
    },
    tokens: () => login.tokens,
    saveTokens(tokens): void {
      login.tokens = tokens;
    },
    codeVerifier: () => verifier,
    saveCodeVerifier(value): void {
      verifier = value;
    },
    discoveryState: () => discovery,
    saveDiscoveryState(value): void {
      discovery = value;
    },
    invalidateCredentials(part): void {
      if (part === 'tokens' || part === 'all') {
        login.tokens = undefined;
      }
    },
    redirectToAuthorization: browser.open,
  };
}

function machineProvider(settings: OAuthSettings): OAuthClientProvider {
  const { clientId = '', clientSecret = '', privateKey, algorithm = 'RS256', scope } = settings;

  return privateKey
    ? new PrivateKeyJwtProvider({ clientId, privateKey, algorithm, scope, logger: {} })
    : new ClientCredentialsProvider({ clientId, clientSecret, scope, logger: {} });
}

/** Where only a person can get a new token, the login comes back without one. */
async function renew(login: Login, target: WebTarget, store: TokenStore, env: Environment): Promise<Login> {
  const { oauth, url } = target;
  const fetchFn = proxiedFetch(env, AbortSignal.timeout(REFRESH_TIMEOUT_MS));
  const options = { serverUrl: url, fetchFn, ...store.challenge };

  if (oauth.grant === 'client_credentials') {
    const provider = machineProvider(oauth);

    await auth(provider, options);

    return { tokens: await provider.tokens() };
  }

  await auth(providerFor(login, oauth, { redirectUrl: UNUSED_REDIRECT, open(): void {} }), options);

  return login;
}

export function bearerOf(target: WebTarget, store: TokenStore, env: Environment): AuthProvider {
  return {
    async token(): Promise<string | undefined> {
      store.lastSent = (await store.read()).tokens?.access_token;

      return store.lastSent;
    },

    async onUnauthorized({ response }): Promise<void> {
      const refused = store.lastSent;
      const isNew = ({ tokens }: Login): boolean => tokens !== undefined && tokens.access_token !== refused;
      const canRenew = ({ tokens }: Login): boolean =>
        target.oauth.grant === 'client_credentials' || tokens?.refresh_token !== undefined;
      let failure: unknown;

      store.noteChallenge(extractWWWAuthenticateParams(response));

      if (canRenew(await store.read())) {
        await store.update(async (login) =>
          isNew(login)
            ? login
            : renew(login, target, store, env).catch((error: unknown) => {
                failure = error;

                return login;
              }),
        );
      }

      if (!isNew(await store.read())) {
        throw failure ? new Error(`No new token could be had: ${messageOf(failure)}`) : new SignInNeeded();
      }
    },
  };
}
