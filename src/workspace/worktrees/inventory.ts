/** Sorts what is in a checkout or a worktree into the project's files and what git would ignore. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../protocol/host.ts';
import { childrenOf, statusAt } from '../checkpoints/entries.ts';
import { findIgnored } from '../checkpoints/ignore-rules.ts';
import { ancestorsOf, locate, type Name, ROOT, readable, splitFields } from '../checkpoints/names.ts';
import type { Store } from '../checkpoints/store.ts';
import { askGit } from './repository.ts';

const MAX_ENTRIES = 200_000;

export interface Inventory {
  /** With symlinks. */
  files: Name[];
  /** Each before what is in it. */
  directories: Name[];
  /** The topmost of each, with installed dependencies. */
  ignored: Name[];
  /** The folders that have a repository of their own. */
  repositories: Name[];
}

interface InventoryRequest {
  top: string;
  env: Environment;
  /** Counted among the files, whatever the rules say. */
  tracked?: readonly Name[];
  /** Counted as ignored, whatever the rules say, unless they are tracked. */
  ignored?: readonly Name[];
  signal?: AbortSignal;
}

function isPythonEnvironment(top: string, name: Name): boolean {
  return existsSync(locate(top, `${name}/pyvenv.cfg`));
}

export function isDependencyFolder(top: string, name: Name): boolean {
  return name.endsWith('/node_modules') || isPythonEnvironment(top, name);
}

/** Undefined where there is no repository that git can read. */
async function trackedIn({ top, env }: InventoryRequest, folder: Name): Promise<Name[] | undefined> {
  if (!statusAt(top, `${folder}/.git`)) {
    return undefined;
  }

  return askGit(join(top, readable(folder)), env, ['--git-dir=.git', 'ls-files', '-z']).then(
    (output) => splitFields(output).map((path) => `${folder}/${path}`),
    () => undefined,
  );
}

/** Goes down one level at a time, so that an ignored folder is never entered. `store` holds the further rules. */
export async function takeInventory(store: Store, request: InventoryRequest): Promise<Inventory> {
  const { top, signal } = request;
  const inventory: Inventory = { files: [], directories: [], ignored: [], repositories: [] };
  const alwaysIgnored = new Set(request.ignored);
  const tracked = new Set<Name>();

  function track(names: readonly Name[] = []): void {
    for (const name of names.flatMap((name) => [name, ...ancestorsOf(name)])) {
      tracked.add(name);
    }
  }

  track(request.tracked);

  for (let level = [ROOT]; level.length > 0; ) {
    const names = level
      .flatMap((folder) => childrenOf(top, folder) ?? [])
      .filter((name) => !store.isOffLimits(name));

    if (inventory.files.length + inventory.directories.length + names.length > MAX_ENTRIES) {
      throw new Error(`${top} has more than ${MAX_ENTRIES} files that git does not ignore`);
    }

    for (const folder of level) {
      const ofRepository = await trackedIn(request, folder);

      track(ofRepository);
      inventory.repositories.push(...(ofRepository ? [folder] : []));
    }

    const byRule = await findIgnored(
      store,
      names.filter((name) => !tracked.has(name)),
      top,
    );

    signal?.throwIfAborted();
    level = [];

    for (const name of names) {
      const status = statusAt(top, name);

      if (
        !tracked.has(name) &&
        (byRule.has(name) || alwaysIgnored.has(name) || isDependencyFolder(top, name))
      ) {
        inventory.ignored.push(name);
      } else if (status?.isDirectory()) {
        inventory.directories.push(name);
        level.push(name);
      } else if (status?.isFile() || status?.isSymbolicLink()) {
        inventory.files.push(name);
      }
    }
  }

  return inventory;
}
