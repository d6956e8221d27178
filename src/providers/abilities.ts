/** What a connection's model can do. */
import { BananaError } from '../protocol/errors.ts';
import { clampEffort, EFFORTS, type Effort, type ModelInfo } from '../protocol/models.ts';
import { modelInfo } from './catalogue/catalogue.ts';
import type { Connection } from './provider.ts';

/** The levels that every model with an effort setting is likely to take. */
export const BASIC_EFFORTS: readonly Effort[] = ['low', 'medium', 'high'];

export function abilitiesOf({ vendor, model, info }: Connection): ModelInfo {
  // A subscription also serves older models, which are listed only under the API.
  const throughApi = vendor.login === 'codex' ? modelInfo('openai', model) : {};

  return { ...throughApi, ...modelInfo(vendor.keyOf ?? vendor.id, model), ...info };
}

/** Undefined when the user chose none, or the model has none. */
export function effortOf({ effort }: Connection, offered: readonly Effort[]): Effort | undefined {
  if (!effort) {
    return undefined;
  }

  const wanted = EFFORTS.find((level) => level === effort.trim().toLowerCase());

  if (!wanted) {
    throw new BananaError('config', `"${effort}" is not an effort level. Use one of ${EFFORTS.join(', ')}.`);
  }

  return clampEffort(wanted, offered);
}
