/** Trades Google credentials for an access token, through the same proxies and limits as any other request. */
import { createPrivateKey } from 'node:crypto';
import { SignJWT } from 'jose/jwt/sign';
import { BananaError } from '../../../protocol/errors.ts';
import type { Connection } from '../../provider.ts';
import { Transport } from '../../transport.ts';
import { type Credentials, credentialsError } from './google-credentials.ts';

const TOKEN_URL = 'https://oauth2.googleapis.com/token';
const SCOPE = 'https://www.googleapis.com/auth/cloud-platform';
const SILENCE_MS = 30_000;
const USUAL_LIFETIME_SECONDS = 3600;

export interface AccessToken {
  value: string;
  /** In milliseconds since the epoch. */
  expiresAt: number;
}

async function grantOf(credentials: Credentials, url: string): Promise<Record<string, string>> {
  if (credentials.type === 'authorized_user') {
    const { client_id, client_secret, refresh_token } = credentials;

    return { grant_type: 'refresh_token', client_id, client_secret, refresh_token };
  }

  try {
    const assertion = await new SignJWT({ scope: SCOPE })
      .setProtectedHeader({ alg: 'RS256', typ: 'JWT', kid: credentials.private_key_id })
      .setIssuer(credentials.client_email)
      .setAudience(url)
      .setIssuedAt()
      .setExpirationTime('55 minutes')
      .sign(createPrivateKey(credentials.private_key));

    return { grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer', assertion };
  } catch {
    throw credentialsError(`The private key in ${credentials.path} is damaged`);
  }
}

function tokenIn(answer: { access_token: string; expires_in?: number }): AccessToken {
  return {
    value: answer.access_token.trim(),
    expiresAt: Date.now() + (answer.expires_in ?? USUAL_LIFETIME_SECONDS) * 1000,
  };
}

export async function fetchAccessToken(
  { providerHost }: Connection,
  credentials: Credentials,
  signal: AbortSignal,
): Promise<AccessToken> {
  const baseUrl = credentials.token_uri ?? TOKEN_URL;
  const transport = new Transport({
    vendor: { id: 'google-sign-in', name: 'Google sign-in', wire: 'responses', needsKey: false, models: [] },
    baseUrl,
    providerHost,
    silenceTimeoutMs: SILENCE_MS,
  });
  const call = {
    path: new URL(baseUrl).pathname,
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
    body: Buffer.from(new URLSearchParams(await grantOf(credentials, baseUrl)).toString()),
    isSecret: true,
  };

  try {
    return await transport.lookUp(call, signal, tokenIn);
  } catch (error) {
    throw error instanceof BananaError && (error.code === 'auth' || error.code === 'rejected')
      ? credentialsError(
          `Google refused the credentials in ${credentials.path}: they have expired or were revoked, or this machine's clock is wrong`,
        )
      : error;
  }
}
