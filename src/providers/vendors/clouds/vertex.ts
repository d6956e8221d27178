/** Vertex AI: Gemini's or Anthropic's format, below a project, with an access token that is renewed as it expires. */
import { BananaError } from '../../../protocol/errors.ts';
import type { Adapter, Connection, ModelEvent, Provider } from '../../provider.ts';
import { nameIn, vertexLocation } from './addresses.ts';
import { type Credentials, credentialsError, readCredentials } from './google-credentials.ts';
import { fetchAccessToken } from './google-token.ts';

const RENEWAL_MARGIN_MS = 5 * 60_000;
const PROJECT_VARIABLES = ['GOOGLE_CLOUD_PROJECT', 'ANTHROPIC_VERTEX_PROJECT_ID', 'GCLOUD_PROJECT'];

/** Google's regional hosts name the location that they serve. */
const LOCATION_IN_HOST = /^([\w-]+)-aiplatform\.googleapis\.com$|^aiplatform\.(\w+)\.rep\.googleapis\.com$/;

/** An address that names its project is used as it is. */
function projectUrl({ baseUrl, providerHost }: Connection, credentials?: Credentials): string {
  const url = new URL(baseUrl);
  const env = providerHost?.env ?? {};

  if (url.pathname.includes('/projects/')) {
    return baseUrl;
  }

  const project = nameIn(env, PROJECT_VARIABLES) ?? credentials?.project_id ?? credentials?.quota_project_id;
  const [, region, multiRegion] = LOCATION_IN_HOST.exec(url.hostname) ?? [];
  const root = url.pathname.replace(/(\/v1(beta1)?)?\/*$/, (_, version = '/v1') => version);

  if (!project) {
    throw new BananaError('config', 'Vertex AI needs a project. Set GOOGLE_CLOUD_PROJECT to its id.');
  }

  url.pathname = `${root}/projects/${project}/locations/${region ?? multiRegion ?? vertexLocation(env)}`;

  return url.href;
}

function withLogin(wire: Adapter, connection: Connection): Provider {
  const { providerHost } = connection;
  let current: { provider: Provider; expiresAt: number } | undefined;

  /** The file is read each time, since the user may have signed in again. */
  async function signIn(signal: AbortSignal): Promise<Provider> {
    if (!providerHost) {
      throw credentialsError('There are no Google credentials');
    }

    const credentials = await readCredentials(providerHost);
    const baseUrl = projectUrl(connection, credentials);
    const { value, expiresAt } = await fetchAccessToken(connection, credentials, signal);
    const { quota_project_id: billed } = credentials;
    const provider = wire.createAdapter({
      ...connection,
      baseUrl,
      apiKey: value,
      quotaProject: billed,
    });

    current = { provider, expiresAt };

    return provider;
  }

  return async function* (request, signal): AsyncGenerator<ModelEvent> {
    const kept = current && current.expiresAt - Date.now() > RENEWAL_MARGIN_MS ? current.provider : undefined;
    let hasBegun = false;

    try {
      for await (const event of (kept ?? (await signIn(signal)))(request, signal)) {
        hasBegun = true;
        yield event;
      }
    } catch (error) {
      // A token can be revoked before its time.
      if (!kept || hasBegun || !(error instanceof BananaError && error.code === 'auth')) {
        throw error;
      }

      yield* (await signIn(signal))(request, signal);
    }
  };
}

/** A key that the user gave is an access token, which is theirs to renew. */
export function onVertex(wire: Adapter): Adapter {
  return {
    createAdapter: (connection) =>
      connection.apiKey
        ? wire.createAdapter({ ...connection, baseUrl: projectUrl(connection) })
        : withLogin(wire, connection),
  };
}
