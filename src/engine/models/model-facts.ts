/** What the catalogue and the settings say about a model. */

import type { Settings } from '../../config/settings.ts';
import type { Effort, ModelInfo } from '../../protocol/models.ts';
import { effortOf } from '../../providers/abilities.ts';
import { modelInfo } from '../../providers/catalogue/catalogue.ts';
import type { Vendor } from '../../providers/provider.ts';
import type { Configuration } from '../configuration/configuration.ts';

export function infoFor({ settings, directories }: Configuration, vendor: Vendor, model: string): ModelInfo {
  const { models = {} } = settings;
  const owner = vendor.keyOf ?? vendor.id;
  const listed = vendor.isEmbedded
    ? { efforts: [], images: false }
    : modelInfo(owner, model, directories.data);

  return { ...listed, ...models[`${owner}/${model}`], ...models[`${vendor.id}/${model}`] };
}

/** The setting that holds a vendor's effort. Banana Code kept one for each of two vendors. */
export function effortSetting({ id }: Vendor): 'claudeEffort' | 'openaiCodexEffort' | 'effort' {
  return id === 'claude' ? 'claudeEffort' : id === 'chatgpt' ? 'openaiCodexEffort' : 'effort';
}

export function savedEffort(settings: Settings, vendor: Vendor): Effort | undefined {
  return settings[effortSetting(vendor)] ?? settings.effort;
}

/** A model whose levels are not known gets one only when the user asked for it. */
export function effortFor(
  settings: Settings,
  { vendor, model, info }: { vendor: Vendor; model: string; info: ModelInfo },
  chosen?: Effort,
): Effort | undefined {
  const usual = vendor.id === 'chatgpt' ? 'medium' : 'high';
  const wanted = chosen ?? savedEffort(settings, vendor);

  return effortOf({ vendor, model, info, effort: wanted ?? (info.efforts?.length ? usual : undefined) });
}

export function windowInWords(tokens: number): string {
  return tokens >= 1_000_000 ? `${Math.floor(tokens / 100_000) / 10}M` : `${Math.floor(tokens / 1000)}k`;
}

/** Such as `$2`, `$0.10` or `$0.075`. */
export function rateInWords(dollars: number): string {
  return `$${dollars}`.replace(/\.\d$/, '$&0');
}

export function priceWarning(vendor: Vendor, model: string): string | undefined {
  const isFast = vendor.id === 'claude' && model.endsWith('-fast');

  return isFast ? `${model} runs in fast mode: about 2.5× the speed, at about 6× the price.` : undefined;
}
