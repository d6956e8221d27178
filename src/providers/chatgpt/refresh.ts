/** Renews the login. A refresh token works once, so losing its successor would sign Codex out too. */
import { realpath } from 'node:fs/promises';
import { lock } from 'proper-lockfile';
import { BananaError, messageOf } from '../../protocol/errors.ts';
import type { Connection } from '../provider.ts';
import { Transport } from '../transport.ts';
import { readLogin, saveTokens, signInError, type Tokens } from './login-file.ts';

const TOKEN_URL = 'https://auth.openai.com/oauth/token';
const CODEX_CLIENT_ID = 'app_EMoamEEZ73f0CkXaXp7hrann';
const SILENCE_MS = 30_000;

/** Long enough to outwait another process's refresh, or a lock that a killed one left behind. */
const LOCK_OPTIONS = {
  stale: 10_000,
  retries: { retries: 500, minTimeout: 10, maxTimeout: 100 },
  // The default throws where nothing can catch it, and the new tokens must be saved in any case.
  onCompromised: (): void => undefined,
};

function tokensIn({ access_token, refresh_token, id_token }: Tokens): Tokens {
  if (typeof access_token !== 'string') {
    throw new TypeError('expected a token');
  }

  return { access_token, ...(refresh_token && { refresh_token }), ...(id_token && { id_token }) };
}

function exchange({ vendor, providerHost }: Connection, refreshToken: string): Promise<Tokens> {
  const baseUrl = providerHost?.env.CODEX_REFRESH_TOKEN_URL_OVERRIDE?.trim() || TOKEN_URL;
  const transport = new Transport({
    vendor: { ...vendor, name: `${vendor.name} sign-in` },
    baseUrl,
    providerHost,
    silenceTimeoutMs: SILENCE_MS,
  });
  const form = new URLSearchParams({
    grant_type: 'refresh_token',
    refresh_token: refreshToken,
    client_id: CODEX_CLIENT_ID,
  });
  const call = {
    path: new URL(baseUrl).pathname,
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: Buffer.from(form.toString()),
    isSecret: true,
  };

  // Never aborted: by then the old token may be spent.
  return transport.lookUp(call, new AbortController().signal, tokensIn);
}

async function refreshLocked(connection: Connection, path: string, stale: Tokens): Promise<Tokens> {
  const file = await readLogin(path);

  if (file.tokens.access_token !== stale.access_token) {
    return file.tokens;
  }

  try {
    return await saveTokens(path, file, await exchange(connection, file.tokens.refresh_token ?? ''));
  } catch (error) {
    if (!(error instanceof BananaError && (error.code === 'auth' || error.code === 'rejected'))) {
      throw error;
    }

    // Codex does not take this lock, and may have spent the token a moment ago.
    const { tokens } = await readLogin(path);

    if (tokens.access_token === stale.access_token) {
      throw signInError('The ChatGPT login has expired or was revoked');
    }

    return tokens;
  }
}

/** Resolves to tokens newer than `stale`: those that another process has saved meanwhile, or else new ones. */
export async function refreshLogin(connection: Connection, path: string, stale: Tokens): Promise<Tokens> {
  try {
    const release = await lock(await realpath(path), LOCK_OPTIONS);

    try {
      return await refreshLocked(connection, path, stale);
    } finally {
      await release().catch(() => undefined);
    }
  } catch (error) {
    throw error instanceof BananaError
      ? error
      : new BananaError(
          'storage',
          `Cannot renew the ChatGPT login: ${messageOf(error)}. Make ${path} and its folder writable.`,
        );
  }
}
