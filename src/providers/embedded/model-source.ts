/** What the user's name for a model means, and which files of a repository it picks. */
import { basename, isAbsolute, join } from 'node:path';
import { BananaError } from '../../protocol/errors.ts';

const HUB_ID =
  /^(?:hf:|(?:https:\/\/)?(?:hf|huggingface)\.co\/)?(\w[\w.-]*\/\w[\w.-]*)(?::([\w.-]+)|\/(?:(?:blob|resolve)\/main\/)?(.+\.gguf)|\/)?$/i;
const SPLIT_PART = /-\d{5}-of-(\d{5})(\.gguf)$/i;

/** Vision projectors, calibration data and draft heads are GGUF files too. */
const COMPANION = /mmproj|imatrix|^mtp-/i;

/** For a repository named without a quantisation, best trade of size and quality first. */
const USUAL_QUANTISATIONS = ['Q4_K_M', 'MXFP4', 'Q4_K_S', 'Q4_0', 'Q5_K_M', 'Q6_K', 'Q8_0'];

export interface HubSource {
  kind: 'hub';
  repository: string;
  quantisation?: string;
  file?: string;
}

export type ModelSource = HubSource | { kind: 'file'; path: string };

export function sourceOf(model: string, home: string): ModelSource {
  const name = model.trim();
  const [, repository, quantisation, file] = HUB_ID.exec(name) ?? [];

  if (/^~[/\\]/.test(name)) {
    return { kind: 'file', path: join(home, name.slice(2)) };
  }

  if (isAbsolute(name)) {
    return { kind: 'file', path: name };
  }

  if (!repository || /\.gguf$/i.test(repository)) {
    throw new BananaError(
      'invalid_input',
      `"${name}" does not name a local model. Give a Hugging Face id (owner/repo, owner/repo:Q4_K_M or ` +
        'owner/repo/file.gguf) or the path of a .gguf file.',
    );
  }

  return { kind: 'hub', repository, quantisation, file };
}

/** Every file of the model that `path` belongs to, in order. */
export function partsOf(path: string): [string, ...string[]] {
  const [, total, extension] = SPLIT_PART.exec(path) ?? [];
  const part = (number: number): string =>
    path.replace(SPLIT_PART, `-${String(number).padStart(5, '0')}-of-${total}${extension}`);

  return [part(1), ...Array.from({ length: Number(total ?? 1) - 1 }, (_, index) => part(index + 2))];
}

/** The first file of each whole model among `paths`, the plainest name first. */
export function modelsAmong(paths: readonly string[]): string[] {
  const present = new Set(paths);

  return paths
    .filter((path) => /\.gguf$/i.test(path) && !COMPANION.test(basename(path)))
    .filter((path) => partsOf(path)[0] === path && partsOf(path).every((part) => present.has(part)))
    .sort((first, second) => first.length - second.length || first.localeCompare(second));
}

function hasQuantisation(path: string, quantisation: string): boolean {
  const stem = path.replace(SPLIT_PART, '$2').slice(0, -'.gguf'.length).toUpperCase();

  return ['-', '.', '_', '/'].some((mark) => `/${stem}`.endsWith(mark + quantisation.toUpperCase()));
}

/** The first file of the model that `source` asks for. */
export function chooseModel({ file, quantisation }: HubSource, paths: readonly string[]): string | undefined {
  const models = modelsAmong(paths);
  const find = (wanted: string): string | undefined => models.find((path) => hasQuantisation(path, wanted));

  if (file) {
    return models.find((path) => path.toLowerCase() === partsOf(file)[0].toLowerCase());
  }

  return quantisation ? find(quantisation) : (USUAL_QUANTISATIONS.map(find).find(Boolean) ?? models[0]);
}
