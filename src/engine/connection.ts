/** Turns a selection into a connection that can be used, or into an error that says what is missing. */
import { maskSecrets } from '../config/masking.ts';
import type { Settings } from '../config/settings.ts';
import { BananaError } from '../protocol/errors.ts';
import type { Connection } from '../providers/provider.ts';
import type { Selection } from './selection.ts';

const MODEL_LIST_TIMEOUT_MS = 10_000;
const MAX_PORT = 65_535;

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

export function checkedKey(value: string, source: string): string {
  if (!/^[\x20-\x7e]+$/.test(value)) {
    throw new BananaError(
      'config',
      `The key from ${source} holds characters that no key has. Copy it again.`,
    );
  }

  return value;
}

export async function modelsOnServer(server: Omit<Connection, 'model'>): Promise<string[]> {
  const { listModels } = await import('../providers/models.ts');
  const signal = AbortSignal.timeout(MODEL_LIST_TIMEOUT_MS);

  try {
    return await listModels(server, signal);
  } catch (error) {
    throw signal.aborted
      ? new BananaError('unavailable', `${server.vendor.name} did not list its models in time.`)
      : error;
  }
}

/** With no model named, takes the first that the server lists. */
export async function connectionFor(selection: Selection, settings: Settings): Promise<Connection> {
  const { vendor, baseUrl, key, targetPort } = selection;
  const own = settings.providers?.[vendor.id];

  if (!baseUrl) {
    throw new BananaError('config', `The provider ${vendor.id} needs an address. Pass --llm-url.`);
  }

  if (vendor.needsKey && !key && baseUrl === vendor.baseUrl) {
    throw new BananaError(
      'config',
      `${vendor.name} needs a key. Set ${vendor.keyVariable}, or pass --llm-key.`,
    );
  }

  if (targetPort !== undefined && !(/^\d+$/.test(targetPort) && Number(targetPort) <= MAX_PORT)) {
    throw new BananaError('config', `The target port "${targetPort}" is not a port number.`);
  }

  const server = {
    vendor,
    baseUrl: checkedUrl(baseUrl),
    apiKey: key && checkedKey(key.value, key.source),
    targetPort,
    effort: settings.claudeEffort,
    extendedCache: settings.useExtendedCache,
    contextWindow: own?.contextWindow,
    silenceTimeoutMs: own?.silenceTimeoutSeconds && own.silenceTimeoutSeconds * 1000,
  };
  const model = selection.model ?? (await modelsOnServer(server))[0];

  if (!model) {
    throw new BananaError(
      'config',
      `${vendor.name} has no models. Load one there, or name one with --model.`,
    );
  }

  return { ...server, model };
}
