/**
 * Works out the provider, model, address and key from flags, the environment, a resumed chat and the settings,
 * in that order. A value that was given with one provider never applies to another.
 */
import { credentialsPath, readSavedKey } from '../config/credentials.ts';
import { productVariable } from '../config/environment.ts';
import { BananaError } from '../protocol/errors.ts';
import type { Environment } from '../protocol/host.ts';
import type { ChatSettings } from '../protocol/log.ts';
import { findVendor, VENDORS, type Vendor } from '../providers/vendors.ts';
import type { Configuration } from './configuration.ts';
import type { ModelChoice } from './options.ts';

export interface Selection {
  vendor: Vendor;
  /** Undefined when only the server can name one. */
  model: string | undefined;
  baseUrl: string | undefined;
  /** Whether the address is in no settings file, so that a chat must remember it. */
  baseUrlIsForThisRun: boolean;
  targetPort: string | undefined;
  key: { value: string; source: string } | undefined;
  warnings: string[];
}

/** `provider` is the one that the layer's other values belong to; without it they belong to any. */
type Layer = Omit<ModelChoice, 'backend'> & { source: string };

/** In Banya's names, `claude` is the program of that name and not the API. */
function backendId(backend: string | undefined): string | undefined {
  return backend?.toLowerCase() === 'claude' ? 'claude-cli' : backend;
}

function runLayers({ options }: Configuration): Layer[] {
  const { backend, ...flags } = options.choice;
  const variable = (name: string): string | undefined => productVariable(options.host.env, `MAIN_${name}`);

  return [
    { ...flags, provider: flags.provider ?? backendId(backend), source: '--llm-key' },
    {
      provider: backendId(variable('PROVIDER')),
      model: variable('MODEL'),
      baseUrl: variable('ENDPOINT'),
      apiKey: variable('API_KEY'),
      targetPort: variable('TARGET_PORT'),
      source: 'BANANA_MAIN_API_KEY',
    },
  ];
}

function fileLayers({ user, project }: Configuration): Layer[] {
  return [...(project ? [project] : []), user].map(({ path, settings }) => {
    const provider = settings.provider ?? user.settings.provider;

    return { provider, model: settings.model, apiKey: provider && settings.apiKey, source: path };
  });
}

function firstOf(layers: Layer[], field: keyof Layer): string | undefined {
  return layers.map((layer) => layer[field]?.trim()).find(Boolean);
}

function keyInEnvironment(vendor: Vendor, env: Environment): string | undefined {
  return vendor.keyVariable && env[vendor.keyVariable]?.trim();
}

function requireVendor(id: string): Vendor {
  const vendor = findVendor(id);

  if (!vendor) {
    const known = VENDORS.map((row) => row.id).join(', ');

    throw new BananaError('config', `There is no provider "${id}". Choose one of: ${known}.`);
  }

  return vendor;
}

function chooseVendor(
  run: Layer[],
  saved: Layer[],
  env: Environment,
  warnings: string[],
): Vendor | undefined {
  const named = firstOf(run, 'provider');
  const remembered = firstOf(saved, 'provider');

  if (named) {
    return requireVendor(named);
  }

  // An address with a model names a server of its own, which must not get the usual provider's key.
  if (firstOf(run, 'baseUrl') && (firstOf(run, 'model') || !remembered)) {
    return requireVendor('llm-server');
  }

  if (!remembered) {
    return VENDORS.find((vendor) => vendor.needsKey && keyInEnvironment(vendor, env));
  }

  if (!findVendor(remembered)) {
    warnings.push(`The saved provider "${remembered}" is not known, so Ollama is used.`);
  }

  return findVendor(remembered) ?? requireVendor('ollama');
}

async function findKey(
  configuration: Configuration,
  vendor: Vendor,
  run: Layer[],
  saved: Layer[],
): Promise<Selection['key']> {
  const { directories, options } = configuration;
  const ambient: Layer = {
    apiKey: keyInEnvironment(vendor, options.host.env),
    source: vendor.keyVariable ?? '',
  };
  const layer = [...run, ambient, ...saved].find(({ apiKey }) => apiKey?.trim());
  const value = (layer?.apiKey ?? (await readSavedKey(directories, vendor.id)))?.trim();

  return value ? { value, source: layer?.source ?? credentialsPath(directories) } : undefined;
}

/** Resolves to undefined when nothing names a provider. Makes no request. */
export async function selectModel(
  configuration: Configuration,
  resumed?: ChatSettings,
): Promise<Selection | undefined> {
  const { settings, options } = configuration;
  const warnings: string[] = [];
  const allRun = runLayers(configuration);
  const allSaved = [...(resumed ? [{ ...resumed, source: 'the chat' }] : []), ...fileLayers(configuration)];
  const vendor = chooseVendor(allRun, allSaved, options.host.env, warnings);

  if (!vendor) {
    return undefined;
  }

  const applies = ({ provider }: Layer): boolean => !provider || findVendor(provider) === vendor;
  const run = allRun.filter(applies);
  const saved = allSaved.filter(applies);
  const layers = [...run, ...saved];
  const own = settings.providers?.[vendor.id];
  const legacyUrl = vendor.id === 'lmstudio' ? settings.lmStudioBaseUrl : undefined;
  const model = firstOf(layers, 'model');

  if (model === 'auto') {
    warnings.push(`There is no automatic choice of model, so the default of ${vendor.name} is used.`);
  }

  return {
    vendor,
    model: model && model !== 'auto' ? model : vendor.models[0],
    baseUrl: firstOf(layers, 'baseUrl') ?? own?.baseUrl ?? legacyUrl ?? vendor.baseUrl,
    baseUrlIsForThisRun: firstOf(layers, 'baseUrl') !== undefined,
    targetPort: firstOf(layers, 'targetPort') ?? own?.targetPort?.toString(),
    key: await findKey(configuration, vendor, run, saved),
    warnings,
  };
}
