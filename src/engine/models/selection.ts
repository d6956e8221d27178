/**
 * Works out the provider, model, address and key from flags, the environment, a resumed chat and the settings,
 * in that order. A value that was given with one provider never applies to another.
 */
import { credentialsPath, readSavedKeys } from '../../config/credentials.ts';
import type { Settings } from '../../config/settings.ts';
import type { Environment } from '../../protocol/host.ts';
import type { ChatSettings } from '../../protocol/log.ts';
import { HOST_DEFAULT_MODEL, HOST_ID } from '../../providers/host/names.ts';
import { hostVendor } from '../../providers/host/vendor.ts';
import type { Vendor } from '../../providers/provider.ts';
import type { Configuration } from '../configuration/configuration.ts';
import { type Headers, headersFor } from '../configuration/headers.ts';
import { keyVariableSet, requireVendor, vendorNamed } from '../configuration/known-vendors.ts';
import type { ModelChoice } from '../configuration/options.ts';
import { fileLayers, firstOf, type Layer, runLayers } from './layers.ts';
import { PRESETS } from './presets.ts';

/** The model id that stands for Auto Mode. */
export const AUTO = 'auto';

export const NO_MODEL =
  'No model is set up. Run `banana` in a terminal to choose one, set a key such as ANTHROPIC_API_KEY, or pass --provider local.';

export interface Selection {
  vendor: Vendor;
  /** Undefined when only the server, or this machine's memory, can tell. */
  model: string | undefined;
  /** The model that nobody named. While it is `model`, a successor may take its place. */
  defaultModel?: string;
  baseUrl: string | undefined;
  /** Whether the address is in no settings file, so that a chat must remember it. */
  baseUrlIsForThisRun: boolean;
  targetPort: string | undefined;
  key: { value: string; source: string; isToken?: boolean } | undefined;
  headers?: Headers;
  warnings: string[];
}

/** Banana Code saves a ChatGPT sign-in as OpenAI with another `authType`. */
function signedIn(configuration: Configuration, vendor: Vendor | undefined): Vendor | undefined {
  const usesLogin = vendor?.id === 'openai' && configuration.settings.authType === 'oauth';

  return usesLogin ? requireVendor(configuration.vendors, 'chatgpt') : vendor;
}

/** Banana Code keeps each of these addresses under a key of its own. */
function bananaCodeUrl(
  { lmStudioBaseUrl, llamaCppBaseUrl, qwenBaseUrl }: Settings,
  { id }: Vendor,
): string | undefined {
  return { lmstudio: lmStudioBaseUrl, llamacpp: llamaCppBaseUrl, qwen: qwenBaseUrl }[id]?.trim() || undefined;
}

function tokenOf({ tokenVariable: source = '' }: Vendor, env: Environment): Selection['key'] {
  const value = env[source]?.trim();

  return value ? { value, source, isToken: true } : undefined;
}

/** For a user who has named no provider. */
function vendorWithKey(vendors: readonly Vendor[], env: Environment): Vendor | undefined {
  return (
    vendors.find((vendor) => vendor.needsKey && !vendor.keyHasOtherUses && keyVariableSet(vendor, env)) ??
    vendors.find((vendor) => tokenOf(vendor, env))
  );
}

function chooseVendor(
  { vendors, options }: Configuration,
  run: Layer[],
  saved: Layer[],
  warnings: string[],
): Vendor | undefined {
  const named = firstOf(run, 'provider');
  const remembered = firstOf(saved, 'provider');

  if (named) {
    return requireVendor(vendors, named);
  }

  // An address with a model names a server of its own, which must not get the usual provider's key.
  if (firstOf(run, 'baseUrl') && (firstOf(run, 'model') || !remembered)) {
    return requireVendor(vendors, 'llm-server');
  }

  if (!remembered) {
    return vendorWithKey(vendors, options.host.env);
  }

  if (!vendorNamed(vendors, remembered)) {
    warnings.push(`The saved provider "${remembered}" is not known, so Ollama is used.`);
  }

  return vendorNamed(vendors, remembered) ?? requireVendor(vendors, 'ollama');
}

async function savedKeys({ directories, banya }: Configuration, vendor: Vendor): Promise<Layer[]> {
  const preset = PRESETS.find(({ provider }) => provider === vendor.id);

  return [
    {
      apiKey: (await readSavedKeys(directories))[vendor.keyOf ?? vendor.id]?.apiKey,
      source: credentialsPath(directories),
    },
    { apiKey: preset && banya?.keys[preset.id], source: banya?.keysPath ?? '' },
  ];
}

function keyIn(layers: Layer[]): Selection['key'] {
  const layer = layers.find(({ apiKey }) => apiKey?.trim());

  return layer?.apiKey ? { value: layer.apiKey.trim(), source: layer.source } : undefined;
}

export function isSameServer(first: string, second: string): boolean {
  const originOf = (address: string): string | undefined =>
    URL.parse(address.includes('://') ? address : `http://${address}`)?.origin;

  return originOf(first) === originOf(second);
}

/** The settings and the environment describe the client's own connection, so none of them applies. */
export function hostSelection(vendor: Vendor, model = HOST_DEFAULT_MODEL): Selection {
  return {
    vendor,
    model,
    baseUrl: undefined,
    baseUrlIsForThisRun: false,
    targetPort: undefined,
    key: undefined,
    warnings: [],
  };
}

/** Resolves to undefined when nothing names a provider. Makes no request. */
export async function selectModel(
  configuration: Configuration,
  { resumed, choice }: { resumed?: ChatSettings; choice?: ModelChoice } = {},
): Promise<Selection | undefined> {
  const { settings, options, vendors } = configuration;

  if (options.hostModel && (!choice || choice.provider === HOST_ID)) {
    return hostSelection(hostVendor(options.hostModel), (choice ?? options.choice).model);
  }

  const warnings: string[] = [];
  const allRun = runLayers(configuration, choice);
  // The client that hosted a chat's model is not here to host it again.
  const allChat = resumed && resumed.provider !== HOST_ID ? [{ ...resumed, source: 'the chat' }] : [];
  const allFiles = fileLayers(configuration);
  const vendor = signedIn(
    configuration,
    chooseVendor(configuration, allRun, [...allChat, ...allFiles], warnings),
  );

  if (!vendor) {
    return undefined;
  }

  const applies = ({ provider }: Layer): boolean =>
    !provider || signedIn(configuration, vendorNamed(vendors, provider)) === vendor;
  const run = allRun.filter(applies);
  const own = settings.providers?.[vendor.id];
  const runUrl = firstOf([...run, ...allChat.filter(applies)], 'baseUrl');
  const legacyUrl = bananaCodeUrl(settings, vendor);
  const savedUrl = own?.baseUrl ?? legacyUrl ?? firstOf(allFiles.filter(applies), 'baseUrl');

  // A provider with no address of its own is any server at all, so what was saved for one is not for the next.
  const isAnotherServer = !vendor.baseUrl && runUrl && savedUrl && !isSameServer(runUrl, savedUrl);
  const files = isAnotherServer
    ? []
    : allFiles
        .filter(applies)
        .filter((layer) => !layer.baseUrl || isSameServer(layer.baseUrl, savedUrl ?? ''));
  const layers = [...run, ...allChat.filter(applies), ...files];
  const { env } = options.host;
  const variable = keyVariableSet(vendor, env) ?? '';
  const gatewayUrl = env[vendor.urlVariable ?? '']?.trim();
  const token = tokenOf(vendor, env);
  // A token beside a gateway's address is that gateway's, and a saved key is not.
  const key =
    keyIn([...run, { apiKey: env[variable], source: variable }]) ??
    (gatewayUrl ? token : undefined) ??
    keyIn(files) ??
    (isAnotherServer ? undefined : keyIn(await savedKeys(configuration, vendor))) ??
    token;
  let model = firstOf(layers, 'model');

  if (model?.toLowerCase() === AUTO) {
    model = vendor.auto && AUTO;
    warnings.push(...(model ? [] : [`${vendor.name} has no Auto Mode, so its first model is used.`]));
  }

  const isResumedDefault = resumed?.isDefaultModel && !firstOf(run, 'model') && model === resumed.model;

  return {
    vendor,
    model: model ?? (vendor.isLocal ? undefined : vendor.models[0]),
    defaultModel: model === undefined ? vendor.models[0] : isResumedDefault ? model : undefined,
    baseUrl: runUrl ?? (gatewayUrl || savedUrl) ?? vendor.baseUrl ?? vendor.accountUrl?.from(env),
    baseUrlIsForThisRun: runUrl !== undefined,
    targetPort: firstOf(run, 'targetPort') ?? own?.targetPort?.toString() ?? firstOf(files, 'targetPort'),
    key: vendor.login === 'codex' ? undefined : key,
    headers: headersFor(vendor, env, isAnotherServer ? undefined : own?.headers),
    warnings,
  };
}

/** For a provider that the user names in the middle of a run, to which the run's own flags do not apply. */
export async function selectProvider(
  configuration: Configuration,
  choice: ModelChoice & ({ provider: string } | { backend: string }),
): Promise<Selection> {
  return (await selectModel(configuration, { choice })) as Selection;
}
