/** Each place that can name a model, in the same shape. Earlier layers win. */

import type { SettingsFile } from '../../config/settings-file.ts';
import { productVariable } from '../../platform/environment.ts';
import type { Configuration } from '../configuration/configuration.ts';
import type { ModelChoice } from '../configuration/options.ts';
import { DEFAULT_PRESET, findPreset, type Preset } from './presets.ts';

/** `provider` is the one that the layer's other values belong to; without it they belong to any. */
export interface Layer extends Omit<ModelChoice, 'backend'> {
  /** Where its key came from, in words. */
  source: string;
  preset?: Preset;
}

function layerOf({ backend, ...choice }: ModelChoice, source: string): Layer {
  const preset = findPreset(choice.provider ?? backend, choice.provider === undefined);

  return { ...choice, provider: preset?.provider ?? choice.provider ?? backend, preset, source };
}

/** A preset's values come after everything that was said beside it. */
function withPresets(layers: Layer[]): Layer[] {
  return [...layers, ...layers.flatMap(({ preset, source }) => (preset ? { ...preset, source } : []))];
}

/** `choice` takes the place of the flags and the environment. */
export function runLayers(
  { options, adjustments }: Configuration,
  choice: ModelChoice | undefined = adjustments.model,
): Layer[] {
  const variable = (name: string): string | undefined => productVariable(options.host.env, `MAIN_${name}`);
  const fromEnvironment = {
    backend: variable('PROVIDER'),
    model: variable('MODEL'),
    baseUrl: variable('ENDPOINT'),
    apiKey: variable('API_KEY'),
    targetPort: variable('TARGET_PORT'),
  };

  return withPresets(
    choice
      ? [layerOf(choice, 'set-up')]
      : [layerOf(options.choice, '--llm-key'), layerOf(fromEnvironment, 'BANANA_MAIN_API_KEY')],
  );
}

function settingsLayer({ path, settings }: SettingsFile, inherited: string | undefined): Layer {
  const provider = settings.provider ?? inherited;

  return layerOf({ provider, model: settings.model, apiKey: provider && settings.apiKey }, path);
}

/** Banya's file names no provider: its address tells which preset it is. */
function banyaLayers({ banya, vendors }: Configuration): Layer[] {
  const address = banya?.server.baseUrl;

  if (!banya || !address) {
    return [];
  }

  const hostOf = (url = ''): string | undefined => URL.parse(url)?.host;
  const hosted = vendors.find((vendor) => vendor.keyOf && hostOf(vendor.baseUrl) === hostOf(address));
  const preset = findPreset(hosted?.id === 'claude-compat' ? 'claude-opus' : hosted?.keyOf, true);
  const isDefault = !preset && (banya.server.model ?? DEFAULT_PRESET.model) === DEFAULT_PRESET.model;
  const { provider } = preset ?? DEFAULT_PRESET;

  return withPresets([
    { ...banya.server, provider, preset: isDefault ? DEFAULT_PRESET : preset, source: banya.path },
  ]);
}

export function fileLayers(configuration: Configuration): Layer[] {
  const { user, project } = configuration;
  const files = [...(project ? [project] : []), user];

  return [
    ...withPresets(files.map((file) => settingsLayer(file, user.settings.provider))),
    ...banyaLayers(configuration),
  ];
}

export function firstOf(layers: Layer[], field: Exclude<keyof Layer, 'preset'>): string | undefined {
  return layers.map((layer) => layer[field]?.trim()).find(Boolean);
}

export function namesNoModel(configuration: Configuration): boolean {
  const layers = [...runLayers(configuration), ...fileLayers(configuration)];

  return (['provider', 'model', 'baseUrl'] as const).every((field) => !firstOf(layers, field));
}
