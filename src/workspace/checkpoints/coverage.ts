/** Which files a snapshot could put back. */
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from '../../platform/paths.ts';
import { childrenOf, hasContent, statusAt } from './entries.ts';
import { type Name, ROOT, readable } from './names.ts';
import type { Snapshot } from './state.ts';
import type { Store } from './store.ts';

/** Paths are relative to the workspace, or absolute outside its repository. One that does not exist is in neither list. */
export interface Coverage {
  covered: string[];
  /** A directory of which nothing is covered is one item, ending in a slash. */
  uncovered: string[];
}

export function findCoverage(store: Store, { files }: Snapshot, paths: readonly string[]): Coverage {
  const covered = new Set<string>();
  const uncovered = new Set<string>();

  function visit(name: Name): void {
    const { entry = null, skip } = files.get(name) ?? {};

    if (hasContent(entry)) {
      covered.add(readable(name));

      return;
    }

    const children = name === ROOT || (entry && !skip) ? childrenOf(store.root, name) : undefined;
    const status = children ? undefined : statusAt(store.root, name);

    children?.forEach(visit);

    if (status) {
      uncovered.add(readable(name) + (status.isDirectory() ? '/' : ''));
    }
  }

  function visitPath(path: string): void {
    const name = store.nameOf(path);

    if (name === undefined) {
      if (statusAt(path, ROOT)) {
        uncovered.add(path);
      }
    } else if (name !== ROOT && isWithin(path, store.root)) {
      for (const child of readdirSync(path)) {
        visitPath(join(path, child));
      }
    } else {
      visit(name);
    }
  }

  paths.forEach(visitPath);

  return { covered: [...covered].sort(), uncovered: [...uncovered].sort() };
}
