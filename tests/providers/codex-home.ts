/** A home with a made-up Codex login, whose tokens are renewed only on loopback. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryDirectory, writeFiles } from '../support/machine.ts';

export function accessToken(name: string, secondsLeft = 3600) {
  const claims = {
    exp: Math.floor(Date.now() / 1000) + secondsLeft,
    'https://api.openai.com/auth': { chatgpt_account_id: 'account-in-token' },
  };

  return `header.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.${name}`;
}

export function surroundingsWith(env: Record<string, string>, home = temporaryDirectory()) {
  return { env, home, dataDirectory: home, lifetime: new AbortController().signal };
}

export function codexHome(tokenServerUrl: string, token = accessToken('first')) {
  const providerHost = surroundingsWith({
    CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${tokenServerUrl}/oauth/token`,
  });
  const path = join(providerHost.home, '.codex', 'auth.json');

  function save(access_token: string) {
    const tokens = { id_token: 'id-1', access_token, refresh_token: 'refresh-1', account_id: 'account-1' };

    writeFiles(providerHost.home, {
      '.codex/auth.json': JSON.stringify({ auth_mode: 'chatgpt', OPENAI_API_KEY: null, tokens }),
    });
  }

  save(token);

  return { providerHost, path, save, read: () => JSON.parse(readFileSync(path, 'utf8')) };
}
