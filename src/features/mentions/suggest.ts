/** What an `@` may be completed to. */

import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isDirectory, isPresent, spelledAsOnDisk } from '../../platform/paths.ts';
import type { Suggestion } from '../../protocol/chat.ts';
import { mentionOf } from '../../protocol/mentions.ts';
import { runRipgrep } from '../../tools/reading/ripgrep.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { bestMatches, candidateOf, type PathCandidate } from './ranking.ts';

const MAX_SUGGESTIONS = 50;
const EXPLICIT_FOLDER = /^(?:~|\.{1,2})?\//;

const MAX_PATHS = 300_000;
const MAX_LISTING_MS = 3000;
/** A list that is not used for this long is dropped, which frees its memory and shows newer files. */
const KEPT_MS = 10_000;
const IGNORE_FILE = '.bananacodeignore';

async function listPaths(workspace: Workspace): Promise<PathCandidate[]> {
  const { root } = workspace;
  const full = new AbortController();
  const signal = AbortSignal.any([full.signal, AbortSignal.timeout(MAX_LISTING_MS)]);
  const ignoring = isPresent(join(root, IGNORE_FILE)) ? [`--ignore-file=${IGNORE_FILE}`] : [];
  const folders = new Set<string>();
  const candidates: PathCandidate[] = [];

  await runRipgrep(
    { workspace, cwd: root, path: '.', signal },
    ['--files', '--glob=!node_modules', ...ignoring],
    (record) => {
      const path = record.replace(/^\.\//, '');

      candidates.push(candidateOf(path));

      for (let end = path.lastIndexOf('/'); end > 0; end = path.lastIndexOf('/', end - 1)) {
        const folder = path.slice(0, end + 1);

        if (folders.has(folder)) {
          break;
        }

        folders.add(folder);
        candidates.push(candidateOf(folder));
      }

      if (candidates.length >= MAX_PATHS) {
        full.abort();
      }
    },
  );

  return candidates;
}

/** The workspace's files and folders that no ignore file excludes, kept while the user is completing. */
export class PathIndex {
  private listing: Promise<PathCandidate[]> | undefined;
  private expiry: NodeJS.Timeout | undefined;

  constructor(private readonly workspace: Workspace) {}

  candidates(): Promise<PathCandidate[]> {
    clearTimeout(this.expiry);
    this.expiry = setTimeout(() => this.forget(), KEPT_MS).unref();
    this.listing ??= listPaths(this.workspace).catch(() => []);

    return this.listing;
  }

  forget(): void {
    clearTimeout(this.expiry);
    this.listing = undefined;
  }
}

/** The entries of the folder that `query` is in, ignored ones too. */
async function matchesInFolder(workspace: Workspace, query: string): Promise<string[]> {
  const folder = query.slice(0, query.lastIndexOf('/') + 1);
  const typed = query.slice(folder.length);
  const directory = spelledAsOnDisk(workspace, folder);
  const entries = await readdir(directory, { withFileTypes: true }).catch(() => []);

  const candidates = entries
    .filter(({ name }) => typed.startsWith('.') || !name.startsWith('.'))
    .map((entry) => {
      const isFolder = entry.isSymbolicLink()
        ? isDirectory(join(directory, entry.name))
        : entry.isDirectory();

      return candidateOf(isFolder ? `${entry.name}/` : entry.name);
    });
  const paths = bestMatches(candidates, typed, MAX_SUGGESTIONS).map((name) => folder + name);

  // The folder itself comes first, so that Enter keeps it.
  return typed === '' && entries.length > 0 ? [folder, ...paths] : paths;
}

async function matchesOf(workspace: Workspace, index: PathIndex, query: string): Promise<string[]> {
  if (EXPLICIT_FOLDER.test(query)) {
    return matchesInFolder(workspace, query);
  }

  const paths = bestMatches(await index.candidates(), query, MAX_SUGGESTIONS);
  const folder = query.slice(0, query.lastIndexOf('/') + 1);

  // A folder that is ignored can still be named.
  return folder === '' || paths.some((path) => path.startsWith(folder))
    ? paths
    : [...(await matchesInFolder(workspace, query)), ...paths];
}

/** `query` is all that follows the first `@`, with any second `@` and quotes. */
export async function suggestPaths(
  workspace: Workspace,
  index: PathIndex,
  query: string,
): Promise<Suggestion[]> {
  const sigil = query.startsWith('@') ? '@@' : '@';
  const typed = query.replace(/^@?["']?|["']$/g, '').replace(/^(?:~|\.\.)$/, '$&/');

  return (await matchesOf(workspace, index, typed))
    .filter((path) => !/\p{Cc}/u.test(path))
    .map((path) => ({ value: mentionOf(path, sigil), label: path }));
}
