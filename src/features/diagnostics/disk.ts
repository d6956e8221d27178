/** What a server must be told of the disk, since most of them leave watching it to their client. */
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { FileChangeType } from 'vscode-languageserver-protocol';
import { isDirectory } from '../../platform/paths.ts';
import { runRipgrep } from '../../tools/reading/ripgrep.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Installation } from './discovery.ts';
import { type Language, languageIdOf } from './languages.ts';

export const MAX_SOURCE_BYTES = 2 * 1024 * 1024;
const MAX_WATCHED_FILES = 50_000;
const PROJECT_FILE = /\.(json|toml|mod|sum|work|cfg|ini)$/;
const LISTING = ['--files', '--glob=!node_modules', '--glob=!.venv', '--glob=!venv'];
const CREATED = 1;
const CHANGED = 2;
export const DELETED = 3;

export interface WatchedFileEvent {
  path: string;
  type: FileChangeType;
}

/** A stamp for each file, which changes when the file does. */
export type FileStamps = Map<string, string>;

/** Undefined for a file that is missing, unreadable or too large. */
export function readSource(path: string): string | undefined {
  try {
    const status = statSync(path);

    return status.isFile() && status.size <= MAX_SOURCE_BYTES
      ? new TextDecoder().decode(readFileSync(path))
      : undefined;
  } catch {
    return undefined;
  }
}

async function stampOf(path: string): Promise<string> {
  const status = await stat(path).catch(() => undefined);

  return `${status?.ctimeMs} ${status?.size}`;
}

export async function stampFiles(
  workspace: Workspace,
  language: Language,
  signal: AbortSignal,
): Promise<FileStamps> {
  const paths: string[] = [];

  await runRipgrep({ workspace, cwd: workspace.root, path: '.', signal }, LISTING, (name) => {
    if (languageIdOf(language, name) || PROJECT_FILE.test(name)) {
      paths.push(join(workspace.root, name));
    }
  });

  const watched = paths.sort().slice(0, MAX_WATCHED_FILES);

  return new Map(await Promise.all(watched.map(async (path) => [path, await stampOf(path)] as const)));
}

export function changesBetween(before: FileStamps, after: FileStamps): WatchedFileEvent[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((path) => before.get(path) !== after.get(path))
    .map((path) => ({ path, type: before.has(path) ? (after.has(path) ? CHANGED : DELETED) : CREATED }));
}

/** Changes when a package is installed or removed, which the stamps of source files do not show. */
export async function dependencyStamp({ root }: Workspace, { env }: Installation): Promise<string> {
  const library = env.VIRTUAL_ENV && join(env.VIRTUAL_ENV, 'lib');
  const pythons =
    library && isDirectory(library) ? readdirSync(library).map((name) => join(library, name)) : [];
  const records = ['.package-lock.json', '.modules.yaml', '.yarn-integrity', '.yarn-state.yml'];
  const paths = [
    ...records.map((name) => join(root, 'node_modules', name)),
    ...pythons.map((python) => join(python, 'site-packages')),
  ];

  return (await Promise.all(paths.map(stampOf))).join();
}
