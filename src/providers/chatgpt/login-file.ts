/** The file in which Codex keeps its ChatGPT login. It is Codex's, so whatever else it holds is kept. */

import { readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { tryJson } from '../../platform/fallback.ts';
import { writeAtomically } from '../../platform/files.ts';
import { BananaError, systemCodeOf } from '../../protocol/errors.ts';
import { CODEX_LOGIN } from '../failures.ts';
import type { ProviderHost } from '../provider.ts';

export interface Tokens {
  access_token: string;
  refresh_token?: string;
  id_token?: string;
  account_id?: string;
}

interface LoginFile {
  tokens: Tokens;
}

export function loginPath({ env, home }: Pick<ProviderHost, 'env' | 'home'>): string {
  return join(env.CODEX_HOME?.trim() || join(home, '.codex'), 'auth.json');
}

export function signInError(cause: string): BananaError {
  return new BananaError('auth', `${cause}. Sign in with \`${CODEX_LOGIN}\`.`);
}

export async function readLogin(path: string): Promise<LoginFile> {
  let file: Partial<LoginFile> | null;

  try {
    file = JSON.parse((await readFile(path, 'utf8')).trim());
  } catch (error) {
    // The parser's own message would quote the tokens.
    const code = systemCodeOf(error) ?? 'not JSON';

    throw signInError(
      code === 'ENOENT' ? `There is no ChatGPT login in ${path}` : `Cannot read ${path} (${code})`,
    );
  }

  if (typeof file?.tokens?.access_token !== 'string' || !file.tokens.access_token) {
    throw signInError(`${path} holds no ChatGPT login`);
  }

  return { ...file, tokens: file.tokens };
}

/** Call this under the lock. `before` stands in for a file that Codex is halfway through writing. */
export async function saveTokens(path: string, before: LoginFile, fresh: Tokens): Promise<Tokens> {
  const file = await readLogin(path).catch(() => before);
  const tokens = { ...file.tokens, ...fresh };
  const text = JSON.stringify({ ...file, tokens, last_refresh: new Date().toISOString() }, null, 2);

  writeAtomically(await realpath(path), text);

  return tokens;
}

/** The claims of a JWT, unverified: they only say when to refresh and which account to name. */
export function claimsOf(token: string): {
  exp?: number;
  'https://api.openai.com/auth'?: { chatgpt_account_id?: string };
} {
  return Object(tryJson(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()));
}
