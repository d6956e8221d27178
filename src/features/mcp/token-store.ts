/** One server's OAuth tokens, in an owner-only file that every running Banana shares. */
import type { StoredOAuthClientInformation, StoredOAuthTokens } from '@modelcontextprotocol/client';
import * as z from 'zod/mini';
import type { JsonDocument } from '../../config/json-document.ts';
import { readJsonFile } from '../../config/json-file.ts';

const fileSchema = z.record(
  z.string(),
  z.object({
    client: z.optional(z.looseObject({ client_id: z.string() })),
    tokens: z.optional(z.looseObject({ access_token: z.string(), token_type: z.string() })),
  }),
);

export interface Login {
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
}

/** What the server's refusal said about signing in. */
interface Challenge {
  scope?: string;
  resourceMetadataUrl?: URL;
}

export class TokenStore {
  /** Every token that has passed through, so that no text shows one. */
  readonly seen = new Set<string>();
  challenge: Challenge = {};
  lastSent: string | undefined;

  constructor(
    private readonly path: string,
    private readonly url: string,
  ) {}

  /** From the file each time, since another process may have refreshed or signed in. */
  async read(): Promise<Login> {
    return this.loginIn(await readJsonFile(this.path));
  }

  async hasChanged(): Promise<boolean> {
    const token = (await this.read()).tokens?.access_token;

    return token !== undefined && token !== this.lastSent;
  }

  noteChallenge({ scope, resourceMetadataUrl }: Challenge): void {
    this.challenge = {
      scope: scope ?? this.challenge.scope,
      resourceMetadataUrl: resourceMetadataUrl ?? this.challenge.resourceMetadataUrl,
    };
  }

  /** `change` runs under the file's lock, so that a refresh token is spent only once. */
  async update(change: (login: Login) => Promise<Login | undefined>): Promise<void> {
    const { updateJsonFile } = await import('../../config/save.ts');

    await updateJsonFile(this.path, async (document) => [[[this.url], await change(this.loginIn(document))]]);
  }

  private loginIn(document: JsonDocument | undefined): Login {
    const login: Login = document?.parse(fileSchema)[this.url] ?? {};

    for (const secret of [
      login.tokens?.access_token,
      login.tokens?.refresh_token,
      login.client?.client_secret,
    ]) {
      if (secret) {
        this.seen.add(secret);
      }
    }

    return login;
  }
}
