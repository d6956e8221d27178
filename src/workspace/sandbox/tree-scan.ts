import { type Dirent, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { ProtectedPaths } from '../bounds/protected-paths.ts';

const MAX_DIRECTORIES = 20_000;
/** A directory changed this recently may change again within the same tick of its clock. */
const SETTLED_MS = 2000;
const SKIPPED = ['node_modules', 'site-packages', '__pycache__'];

export interface Findings {
  secrets: string[];
  /** Directories and files named `.git`. */
  gitEntries: string[];
}

interface Listing extends Findings {
  changedAt: number;
  folders: string[];
}

const NOTHING: Listing = { changedAt: 0, secrets: [], gitEntries: [], folders: [] };

/** A mount needs a path, so protected names have to be found. Only changed directories are read again. */
export class TreeScan {
  private listings = new Map<string, Listing>();

  constructor(private readonly protectedPaths: ProtectedPaths) {}

  /** Looks through `trees`, nearest directories first, and at the files directly in `folders`. */
  find(trees: string[], folders: string[]): Findings {
    const listings = new Map<string, Listing>();
    const queue = new Set(trees);

    for (const directory of queue) {
      const listing = this.list(directory);

      listings.set(directory, listing);

      for (const folder of listing.folders) {
        if (queue.size < MAX_DIRECTORIES) {
          queue.add(folder);
        }
      }
    }

    const gitEntries = [...listings.values()].flatMap((listing) => listing.gitEntries);

    for (const folder of folders) {
      listings.set(folder, this.list(folder));
    }

    this.listings = listings;

    return { gitEntries, secrets: [...listings.values()].flatMap((listing) => listing.secrets) };
  }

  private list(directory: string): Listing {
    const known = this.listings.get(directory);

    try {
      const { ctimeMs } = statSync(directory);

      if (known?.changedAt === ctimeMs) {
        return known;
      }

      const changedAt = Date.now() - ctimeMs > SETTLED_MS ? ctimeMs : 0;

      return { ...this.sort(directory, readdirSync(directory, { withFileTypes: true })), changedAt };
    } catch {
      // A directory that may not be listed can still be entered, so what was found there stays hidden.
      return known ?? NOTHING;
    }
  }

  private sort(directory: string, entries: Dirent[]): Listing {
    const { covers } = this.protectedPaths;
    const listing: Listing = { changedAt: 0, secrets: [], gitEntries: [], folders: [] };

    for (const entry of entries) {
      const path = join(directory, entry.name);

      if (entry.name === '.git') {
        listing.gitEntries.push(path);
      } else if (entry.isFile() && covers(path)) {
        listing.secrets.push(path);
      } else if (entry.isDirectory() && !SKIPPED.includes(entry.name)) {
        // A name protects files only: `.env` may as well be a Python environment.
        const isSecret = covers(path) && covers(join(path, 'any'));

        (isSecret ? listing.secrets : listing.folders).push(path);
      }
    }

    return listing;
  }
}
