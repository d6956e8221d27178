/** What `.gitignore` and `.bananacodeignore` files hide, each from its own folder down. */
import { readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { statusOf } from '../../platform/files.ts';
import { foldersDownTo } from '../definitions/repository.ts';

const IGNORE_FILES = ['.gitignore', '.bananacodeignore'];
const MAX_FILE_BYTES = 1024 * 1024;

export interface IgnoreFile {
  name: string;
  folder: string;
  rules: Ignore;
}

export function ignoreFilesIn(folder: string): IgnoreFile[] {
  return IGNORE_FILES.flatMap((name) => {
    const status = statusOf(join(folder, name));

    if (!status?.isFile() || status.size > MAX_FILE_BYTES) {
      return [];
    }

    const text = new TextDecoder().decode(readFileSync(join(folder, name)));

    return { name, folder, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) };
  });
}

/** A file that hides the whole workspace is left out, since the user chose to work there. */
export function ignoreFilesAbove(root: string): IgnoreFile[] {
  return foldersDownTo(root)
    .slice(0, -1)
    .flatMap(ignoreFilesIn)
    .filter(({ folder, rules }) => !rules.ignores(`${relative(folder, root)}/`));
}

/** `files` are outermost first. Among those of one name the innermost decides, and either name can hide. */
export function isIgnored(files: readonly IgnoreFile[], path: string, isFolder: boolean): boolean {
  return IGNORE_FILES.some(
    (name) =>
      files
        .filter((file) => file.name === name)
        .map(({ folder, rules }) => rules.test(relative(folder, path) + (isFolder ? '/' : '')))
        .findLast(({ ignored, unignored }) => ignored || unignored)?.ignored,
  );
}
