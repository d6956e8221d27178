/** Turns a selection into a server that can be used, or into an error that says what is missing. */

import { maskSecrets } from '../../config/masking.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Connection, ProviderHost } from '../../providers/provider.ts';
import type { Configuration } from '../configuration/configuration.ts';
import { commandEnvironment } from '../configuration/keys.ts';
import type { Selection } from './selection.ts';

const LOOK_UP_TIMEOUT_MS = 15_000;
const MAX_PORT = 65_535;
const KEY_HEADER = /^authorization$|api-key$/;

export type Server = Omit<Connection, 'model'> & { providerHost: ProviderHost };

/** People leave the scheme off a local address. Any other must say whether it is encrypted. */
export function checkedUrl(address: string): string {
  const url = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])(:|\/|$)/i.test(address)
    ? `http://${address}`
    : address;

  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new BananaError(
      'config',
      `"${maskSecrets(address)}" is not a server address. Give one like http://localhost:8080.`,
    );
  }

  return url;
}

/** Asks a server about its models, under a time limit. */
export async function lookUp<Answer>(
  server: Server,
  ask: (models: typeof import('../../providers/vendors/models.ts'), signal: AbortSignal) => Promise<Answer>,
): Promise<Answer> {
  const signal = AbortSignal.timeout(LOOK_UP_TIMEOUT_MS);

  try {
    return await ask(await import('../../providers/vendors/models.ts'), signal);
  } catch (error) {
    throw signal.aborted
      ? new BananaError('unavailable', `${server.vendor.name} did not describe its models in time.`)
      : error;
  }
}

export function modelsOnServer(server: Server): Promise<string[]> {
  return (
    server.vendor.listModels?.() ?? lookUp(server, ({ listModels }, signal) => listModels(server, signal))
  );
}

/** `lifetime` aborts when the server is done with. */
export function serverFor(configuration: Configuration, selection: Selection, lifetime: AbortSignal): Server {
  const { vendor, baseUrl, key, targetPort, headers } = selection;
  const { settings, options, directories } = configuration;
  const { home } = options.host;
  // The embedded model needs no key, and passes its environment on to npm and to a process of its own.
  const env = vendor.isEmbedded ? commandEnvironment(configuration) : options.host.env;
  const own = settings.providers?.[vendor.id];

  if (!baseUrl && vendor.wire !== 'own') {
    const remedy = vendor.accountUrl ? `Set ${vendor.accountUrl.variable}, or pass` : 'Pass';

    throw new BananaError('config', `The provider ${vendor.id} needs an address. ${remedy} --llm-url.`);
  }

  // A gateway may want no key, and a header of the user's may stand in for one.
  const isDirect = vendor.accountUrl
    ? !own?.baseUrl && !selection.baseUrlIsForThisRun
    : baseUrl === vendor.baseUrl;
  const hasKeyHeader = Object.keys(headers ?? {}).some((name) => KEY_HEADER.test(name));

  if (vendor.needsKey && !key && isDirect && !hasKeyHeader) {
    throw new BananaError(
      'no_key',
      `${vendor.name} needs a key. Set ${vendor.keyVariable}, or pass --llm-key.`,
    );
  }

  if (key && !/^[\x20-\x7e]+$/.test(key.value)) {
    throw new BananaError(
      'config',
      `The key from ${key.source} holds characters that no key has. Copy it again.`,
    );
  }

  if (targetPort !== undefined && !(/^\d+$/.test(targetPort) && Number(targetPort) <= MAX_PORT)) {
    throw new BananaError('config', `The target port "${targetPort}" is not a port number.`);
  }

  return {
    vendor,
    providerHost: { env, home, dataDirectory: directories.data, lifetime },
    baseUrl: baseUrl ? checkedUrl(baseUrl) : '',
    apiKey: key?.value,
    keyIsToken: key?.isToken,
    headers,
    targetPort,
    extendedCache: settings.useExtendedCache,
    contextWindow: own?.contextWindow,
    silenceTimeoutMs: own?.silenceTimeoutSeconds && own.silenceTimeoutSeconds * 1000,
  };
}
