/** The workspace's files, upper levels first. It stops at its limits, so a huge repository costs no more than a small one. */

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { statusOf } from '../../platform/files.ts';
import { relativeName } from '../../platform/paths.ts';
import { foldersDownTo } from '../definitions/repository.ts';
import type { Workspace } from '../workspace.ts';

const MAX_CHARACTERS = 12_000;
const MAX_ENTRIES_OF_FOLDER = 100;
const NEVER_LISTED = ['.git', 'node_modules'];
const MORE = '…';
const IGNORE_FILES = ['.gitignore', '.bananacodeignore'];
const MAX_IGNORE_FILE_BYTES = 1024 * 1024;

/** It hides paths from its own folder down. */
interface IgnoreFile {
  name: string;
  folder: string;
  rules: Ignore;
}

function ignoreFilesIn(folder: string): IgnoreFile[] {
  return IGNORE_FILES.flatMap((name) => {
    const status = statusOf(join(folder, name));

    if (!status?.isFile() || status.size > MAX_IGNORE_FILE_BYTES) {
      return [];
    }

    const text = new TextDecoder().decode(readFileSync(join(folder, name)));

    return { name, folder, rules: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) };
  });
}

/** A file that hides the whole workspace is left out, since the user chose to work there. */
function ignoreFilesAbove(root: string): IgnoreFile[] {
  return foldersDownTo(root)
    .slice(0, -1)
    .flatMap(ignoreFilesIn)
    .filter(({ folder, rules }) => !rules.ignores(`${relativeName(folder, root)}/`));
}

/** `files` are outermost first. Among those of one name the innermost decides, and either name can hide. */
function isIgnored(files: readonly IgnoreFile[], path: string, isFolder: boolean): boolean {
  return IGNORE_FILES.some(
    (name) =>
      files
        .filter((file) => file.name === name)
        .map(({ folder, rules }) => rules.test(relativeName(folder, path) + (isFolder ? '/' : '')))
        .findLast(({ ignored, unignored }) => ignored || unignored)?.ignored,
  );
}

interface Folder {
  path: string;
  ignoreFiles: IgnoreFile[];
}

interface Contents {
  files: string[];
  folders: Folder[];
  hasMore: boolean;
}

function contentsOf({ path, ignoreFiles: inherited }: Folder): Contents {
  const ignoreFiles = [...inherited, ...ignoreFilesIn(path)];
  const contents: Contents = { files: [], folders: [], hasMore: false };
  const entries = readdirSync(path, { withFileTypes: true }).sort(
    (first, second) =>
      Number(second.isDirectory()) - Number(first.isDirectory()) || (first.name < second.name ? -1 : 1),
  );

  for (const entry of entries) {
    const entryPath = join(path, entry.name);

    if (NEVER_LISTED.includes(entry.name) || isIgnored(ignoreFiles, entryPath, entry.isDirectory())) {
      continue;
    }

    if (contents.files.length + contents.folders.length === MAX_ENTRIES_OF_FOLDER) {
      return { ...contents, hasMore: true };
    }

    if (entry.isDirectory()) {
      contents.folders.push({ path: entryPath, ignoreFiles });
    } else {
      contents.files.push(entryPath);
    }
  }

  return contents;
}

/** Sorted paths from the workspace. One that ends in `…` stands for more in that folder. No link is followed. */
export function listWorkspace({ root, protectedPaths }: Workspace): string[] {
  const nameOf = (path: string): string => relativeName(root, path).replace(/\p{Cc}/gu, '?');
  const restOf = ({ path }: Folder): string => nameOf(join(path, MORE));
  const queue: Folder[] = [{ path: root, ignoreFiles: [] }];
  const lines: string[] = [];
  let characters = 0;

  function open(folder: Folder): Contents | undefined {
    try {
      const isRoot = folder.path === root;
      const isOpen = isRoot || (characters < MAX_CHARACTERS && !protectedPaths.covers(folder.path));

      return isOpen
        ? contentsOf(isRoot ? { ...folder, ignoreFiles: ignoreFilesAbove(root) } : folder)
        : undefined;
    } catch {
      // Without its entries, or without the rules that hide some of them, a folder is only named.
      return undefined;
    }
  }

  for (const folder of queue) {
    const { files, folders, hasMore } = open(folder) ?? { files: [], folders: [], hasMore: true };
    const names = files.map(nameOf);
    const isEmpty = names.length + folders.length === 0 && !hasMore && folder.path !== root;

    lines.push(
      ...names,
      ...(hasMore ? [restOf(folder)] : []),
      ...(isEmpty ? [`${nameOf(folder.path)}/`] : []),
    );
    queue.push(...folders);
    characters += [...names, ...folders.map(restOf)].reduce((sum, name) => sum + name.length + 1, 0);
  }

  return lines.sort();
}
