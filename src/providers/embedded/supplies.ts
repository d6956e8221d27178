/** What a local model needs before it can run: the runtime and the weights. */
import { BananaError, messageOf, systemCodeOf } from '../../protocol/errors.ts';
import type { Surroundings } from '../provider.ts';
import type { FetchOptions } from './fetching.ts';
import { sourceOf } from './model-source.ts';
import { hasRuntime, installRuntime } from './runtime.ts';
import { findWeights, planDownload } from './weights.ts';

export { recommendModel } from './recommendations.ts';

/** True marks what is missing. Uses no network. Throws for a bad name or path, which no download can mend. */
export async function missingSupplies(
  model: string,
  around: Surroundings,
): Promise<{ runtime: boolean; weights: boolean }> {
  return {
    runtime: !hasRuntime(around),
    weights: !(await findWeights(sourceOf(model, around.home), around)),
  };
}

/** Fetches whatever is missing. It can be stopped at any point and called again. */
export async function fetchSupplies(
  model: string,
  around: Surroundings,
  options: FetchOptions,
): Promise<void> {
  const source = sourceOf(model, around.home);

  try {
    const missing = await missingSupplies(model, around);
    // The hub is asked first, so that a wrong name fails before anything is installed.
    const download =
      missing.weights && source.kind === 'hub' && (await planDownload(source, around, options));

    if (missing.runtime) {
      await installRuntime(around, options);
    }

    if (download) {
      await download();
    }
  } catch (error) {
    options.signal.throwIfAborted();

    if (error instanceof BananaError || !systemCodeOf(error)) {
      throw error;
    }

    throw new BananaError(
      'storage',
      `The local model could not be saved (${messageOf(error)}). Check that ${around.dataDirectory} is writable and has room.`,
    );
  }
}
