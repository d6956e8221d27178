/** `banana models`: what can be chosen, and what it costs. */

import type { Configuration } from '../../engine/configuration/configuration.ts';
import { serverFor } from '../../engine/models/connection.ts';
import { menuOf } from '../../engine/models/menu.ts';
import { infoFor, rateInWords, windowInWords } from '../../engine/models/model-facts.ts';
import { type Selection, selectModel } from '../../engine/models/selection.ts';
import { table } from '../../i18n/table.ts';
import { cataloguedModels } from '../../providers/catalogue/catalogue.ts';
import type { Vendor } from '../../providers/provider.ts';

const UNKNOWN = 'unknown';

function rowOf(configuration: Configuration, vendor: Vendor, model: string): string[] {
  const { price, contextWindow, efforts, images } = infoFor(configuration, vendor, model);

  return [
    `${vendor.id}/${model}`,
    contextWindow ? windowInWords(contextWindow) : UNKNOWN,
    ...(price
      ? [price.input, price.cacheRead ?? price.input, price.output].map(rateInWords)
      : [UNKNOWN, '', '']),
    images === undefined ? '' : images ? 'yes' : 'no',
    efforts?.length ? `${efforts[0]}–${efforts.at(-1)}` : '',
  ];
}

/** Without a key the provider cannot be asked, and the catalogue answers. */
async function modelsOf(configuration: Configuration, selection: Selection): Promise<readonly string[]> {
  const { vendor, key, baseUrl } = selection;
  const catalogued = cataloguedModels(vendor.keyOf ?? vendor.id, configuration.directories.data);
  const known = [...new Set([...vendor.models, ...catalogued])];
  const cannotAsk = !baseUrl || (vendor.needsKey && !key && baseUrl === vendor.baseUrl);

  return cannotAsk && known.length > 0
    ? known
    : menuOf(serverFor(configuration, selection, AbortSignal.abort()), known);
}

/** Every model of the provider in use. With none in use, each provider's usual ones. */
export async function modelsReport(configuration: Configuration): Promise<string> {
  const selection = await selectModel(configuration);
  const rows = selection
    ? (await modelsOf(configuration, selection)).map((model) => rowOf(configuration, selection.vendor, model))
    : configuration.vendors
        .filter((vendor) => !vendor.isMenuHidden)
        .flatMap((vendor) => vendor.models.map((model) => rowOf(configuration, vendor, model)));

  return `${table([['Model', 'Window', 'Input', 'Cached', 'Output', 'Images', 'Effort'], ...rows])}\n\nPrices are per million tokens.`;
}
