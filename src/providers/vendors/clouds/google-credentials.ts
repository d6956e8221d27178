/** Google's application default credentials, from a file. No metadata server is asked. */
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod/mini';
import { BananaError, messageOf, systemCodeOf } from '../../../protocol/errors.ts';
import type { ProviderHost } from '../../provider.ts';

const text = z.optional(z.string());
const common = { token_uri: text, project_id: text, quota_project_id: text };

const credentialsSchema = z.union([
  z.object({
    type: z.literal('service_account'),
    client_email: z.string(),
    private_key: z.string(),
    private_key_id: text,
    ...common,
  }),
  z.object({
    type: z.literal('authorized_user'),
    client_id: z.string(),
    client_secret: z.string(),
    refresh_token: z.string(),
    ...common,
  }),
]);

export type Credentials = z.infer<typeof credentialsSchema> & { path: string };

type Machine = Pick<ProviderHost, 'env' | 'home'>;

export function credentialsError(cause: string): BananaError {
  return new BananaError(
    'auth',
    `${cause}. Run \`gcloud auth application-default login\`, or name a service account's key file in GOOGLE_APPLICATION_CREDENTIALS.`,
  );
}

function credentialsPath({ env, home }: Machine): string {
  const usual = env.APPDATA ? join(env.APPDATA, 'gcloud') : join(home, '.config', 'gcloud');

  return (
    env.GOOGLE_APPLICATION_CREDENTIALS?.trim().replace(/^~(?=\/)/, () => home) ||
    join(env.CLOUDSDK_CONFIG?.trim() || usual, 'application_default_credentials.json')
  );
}

export async function readCredentials(machine: Machine): Promise<Credentials> {
  const path = credentialsPath(machine);

  if (path.startsWith('{')) {
    throw credentialsError('GOOGLE_APPLICATION_CREDENTIALS holds JSON where the path of a file belongs');
  }

  const bytes = await readFile(path).catch((error: unknown) => {
    throw credentialsError(
      `Cannot read Google credentials from ${path} (${systemCodeOf(error) ?? messageOf(error)})`,
    );
  });
  let document: unknown;

  try {
    document = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    // The parser's message would quote the file.
    throw credentialsError(`${path} is not valid JSON`);
  }

  const { data } = credentialsSchema.safeParse(document);

  if (!data) {
    throw credentialsError(
      `${path} is neither a service account's key nor a user's login. Other kinds need an access token in --llm-key`,
    );
  }

  return { ...data, path };
}
