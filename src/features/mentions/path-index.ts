import { join } from 'node:path';
import { isPresent } from '../../platform/paths.ts';
import { runRipgrep } from '../../tools/reading/ripgrep.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { type Candidate, candidateOf } from './ranking.ts';

const MAX_PATHS = 300_000;
const MAX_LISTING_MS = 3000;
/** A list that is not used for this long is dropped, which frees its memory and shows newer files. */
const KEPT_MS = 10_000;
const IGNORE_FILE = '.bananacodeignore';

async function listPaths(workspace: Workspace): Promise<Candidate[]> {
  const { root } = workspace;
  const full = new AbortController();
  const signal = AbortSignal.any([full.signal, AbortSignal.timeout(MAX_LISTING_MS)]);
  const ignoring = isPresent(join(root, IGNORE_FILE)) ? [`--ignore-file=${IGNORE_FILE}`] : [];
  const folders = new Set<string>();
  const candidates: Candidate[] = [];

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
  private listing: Promise<Candidate[]> | undefined;
  private expiry: NodeJS.Timeout | undefined;

  constructor(private readonly workspace: Workspace) {}

  candidates(): Promise<Candidate[]> {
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
