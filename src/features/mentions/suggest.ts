/** What an `@` may be completed to. */
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { isDirectory, spelledAsOnDisk } from '../../platform/paths.ts';
import type { Suggestion } from '../../protocol/chat.ts';
import { mentionOf } from '../../protocol/mentions.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { PathIndex } from './path-index.ts';
import { bestMatches, candidateOf } from './ranking.ts';

const MAX_SUGGESTIONS = 50;
const EXPLICIT_FOLDER = /^(?:~|\.{1,2})?\//;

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
