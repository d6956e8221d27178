/** What a local model needs before it can run: the runtime, and the weights in GGUF files. */

import { existsSync } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import { basename, join, sep } from 'node:path';
import { BananaError, messageOf, systemCodeOf } from '../../protocol/errors.ts';
import type { ProviderHost } from '../provider.ts';
import { exclusively, type FetchOptions } from './fetching.ts';
import {
  chooseModel,
  type HubSource,
  type ModelSource,
  modelsAmong,
  partsOf,
  sourceOf,
} from './model-source.ts';
import { hasRuntime, installRuntime } from './runtime.ts';

const MAGIC = 'GGUF';
const MAX_NAMES_SHOWN = 6;

const READ_FAULTS: Readonly<Record<string, string>> = { ENOENT: 'does not exist', EISDIR: 'is a folder' };

function folderOf({ repository }: HubSource, { dataDirectory }: ProviderHost): string {
  return join(dataDirectory, 'local', 'models', repository.toLowerCase());
}

async function requireGguf(path: string, shown = path): Promise<void> {
  const opening = Buffer.alloc(MAGIC.length);

  try {
    const handle = await open(path);

    await handle.read(opening, 0, opening.length).finally(() => handle.close());
  } catch (error) {
    const fault = READ_FAULTS[systemCodeOf(error) ?? ''] ?? `cannot be read (${messageOf(error)})`;

    throw new BananaError(
      'config',
      `${shown} ${fault}. Give the path of a .gguf file, or a Hugging Face id.`,
    );
  }

  if (opening.toString('latin1') !== MAGIC) {
    throw new BananaError(
      'unsupported',
      `${shown} is not a GGUF file. Choose a GGUF conversion of the model.`,
    );
  }
}

/** The model's first file, or undefined while it must still be downloaded. A bad path is an error. */
export async function findWeights(source: ModelSource, around: ProviderHost): Promise<string | undefined> {
  if (source.kind === 'file') {
    const parts = partsOf(source.path);

    for (const part of parts) {
      await requireGguf(part);
    }

    return parts[0];
  }

  const folder = folderOf(source, around);
  const names = existsSync(folder) ? await readdir(folder, { recursive: true }) : [];
  const chosen = chooseModel(
    source,
    names.map((name) => name.replaceAll(sep, '/')),
  );

  return chosen && join(folder, chosen);
}

function noSuchModel({ repository, file, quantisation }: HubSource, paths: string[]): BananaError {
  const models = modelsAmong(paths);
  const shown = models.slice(0, MAX_NAMES_SHOWN).join(', ') + (models.length > MAX_NAMES_SHOWN ? ', …' : '');

  return new BananaError(
    'not_found',
    models.length === 0
      ? `${repository} has no GGUF model. Choose a GGUF conversion of it: such repositories usually end in -GGUF.`
      : `${repository} has no ${file ?? quantisation}. Name one of its files, as ${repository}/FILE: ${shown}`,
  );
}

/** Asks the hub which files the model has, and returns the step that downloads them. */
async function planDownload(
  source: HubSource,
  around: ProviderHost,
  options: FetchOptions,
): Promise<() => Promise<void>> {
  const [{ HubRepository }, { downloadFiles }] = await Promise.all([
    import('./hub.ts'),
    import('./download.ts'),
  ]);
  const repository = new HubRepository(source.repository, around.env);
  const listed = await repository.list(options.signal);
  const paths = listed.filter(({ size }) => size > 0).map(({ path }) => path);
  const chosen = chooseModel(source, paths);

  if (!chosen) {
    throw noSuchModel(source, paths);
  }

  const parts = partsOf(chosen);
  const files = listed.filter(({ path }) => parts.includes(path));
  const folder = folderOf(source, around);

  return () =>
    exclusively(folder, options, (held) =>
      downloadFiles(repository, files, folder, {
        ...held,
        accept: (partial, { path }) => requireGguf(partial, `${basename(path)} of ${source.repository}`),
      }),
    );
}

/** True marks what is missing. Uses no network. Throws for a bad name or path, which no download can mend. */
export async function missingSupplies(
  model: string,
  around: ProviderHost,
): Promise<{ runtime: boolean; weights: boolean }> {
  return {
    runtime: !hasRuntime(around),
    weights: !(await findWeights(sourceOf(model, around.home), around)),
  };
}

/** Fetches whatever is missing. It can be stopped at any point and called again. */
export async function fetchSupplies(
  model: string,
  around: ProviderHost,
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
