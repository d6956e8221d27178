/** The addresses of the clouds, which differ by account, and how one address leads to several kinds of model. */

import { BananaError } from '../../../protocol/errors.ts';
import type { Environment } from '../../../protocol/host.ts';
import type { Connection } from '../../provider.ts';

const BEDROCK_PLAIN_ID = /^anthropic\.[^:]+$/;
const BEDROCK_RUNTIME = /^(https:\/\/)bedrock-runtime\.([\w-]+)\.amazonaws\.com(?=\/|$)/i;

/** The first of the variables that is set. It becomes a part of a URL, so it may not lead a key elsewhere. */
export function nameIn(env: Environment, variables: string[]): string | undefined {
  const variable = variables.find((name) => env[name]?.trim());
  const value = variable && env[variable]?.trim().toLowerCase();

  // An older Google project has its domain in its id: `example.com:shop`.
  if (value && !/^([a-z\d.-]+:(?=[a-z]))?[a-z\d-]+$/.test(value)) {
    throw new BananaError(
      'config',
      `${variable} must be a name of letters, digits and hyphens. Set it again.`,
    );
  }

  return value;
}

export function azureUrl(env: Environment): string | undefined {
  const url = env.AZURE_OPENAI_BASE_URL?.trim() || env.AZURE_OPENAI_ENDPOINT?.trim();
  const resource = url ? undefined : nameIn(env, ['AZURE_OPENAI_RESOURCE_NAME']);

  return url || (resource && `https://${resource}.openai.azure.com/openai/v1`);
}

export function bedrockUrl(env: Environment): string | undefined {
  const region = nameIn(env, ['AWS_REGION', 'AWS_DEFAULT_REGION']);

  return region && `https://bedrock-runtime.${region}.amazonaws.com/openai/v1`;
}

export function vertexLocation(env: Environment): string {
  return nameIn(env, ['GOOGLE_CLOUD_LOCATION', 'CLOUD_ML_REGION']) ?? 'global';
}

export function vertexUrl(env: Environment): string {
  const location = vertexLocation(env);

  if (location === 'us' || location === 'eu') {
    return `https://aiplatform.${location}.rep.googleapis.com/v1`;
  }

  return `https://${location === 'global' ? '' : `${location}-`}aiplatform.googleapis.com/v1`;
}

/** A cloud serves Claude in Anthropic's format. Bedrock has one host for plain ids and one for inference profiles. */
export function routeFor(connection: Connection): Connection {
  const { vendor, model, baseUrl } = connection;

  if (vendor.claudeRoot === undefined || !model.includes('claude')) {
    return connection;
  }

  return {
    ...connection,
    vendor: { ...vendor, wire: 'anthropic', apiRoot: vendor.claudeRoot },
    baseUrl: BEDROCK_PLAIN_ID.test(model)
      ? baseUrl.replace(BEDROCK_RUNTIME, '$1bedrock-mantle.$2.api.aws')
      : baseUrl,
  };
}
