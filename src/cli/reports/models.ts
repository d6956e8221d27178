/** `banana models`: what can be chosen, and what it costs. */

import type { Configuration } from '../../engine/configuration/configuration.ts';
import { modelsOnServer, serverFor } from '../../engine/models/connection.ts';
import { infoFor } from '../../engine/models/model-facts.ts';
import { selectModel } from '../../engine/models/selection.ts';
import { rateInWords, windowInWords } from '../../features/setup/model-menu.ts';
import { table } from '../../i18n/table.ts';
import { cataloguedModels } from '../../providers/catalogue/catalogue.ts';
import type { Vendor } from '../../providers/provider.ts';

const UNKNOWN = 'unknown';

function rowOf({ settings }: Configuration, vendor: Vendor, model: string): string[] {
  const { price, contextWindow, efforts, images } = infoFor(settings, vendor, model);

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

/** Every model of the provider in use, asking its server if only that knows. With none in use, each one's menu. */
export async function modelsReport(configuration: Configuration): Promise<string> {
  const selection = await selectModel(configuration);
  let rows = configuration.vendors
    .filter((vendor) => !vendor.isMenuHidden)
    .flatMap((vendor) => vendor.models.map((model) => rowOf(configuration, vendor, model)));

  if (selection) {
    const { vendor } = selection;
    const known = new Set([...vendor.models, ...cataloguedModels(vendor.keyOf ?? vendor.id)]);
    const models =
      known.size > 0
        ? [...known]
        : await modelsOnServer(serverFor(configuration, selection, AbortSignal.abort()));

    rows = models.map((model) => rowOf(configuration, vendor, model));
  }

  return `${table([['Model', 'Window', 'Input', 'Cached', 'Output', 'Images', 'Effort'], ...rows])}\n\nPrices are per million tokens.`;
}
