/**
 * A worktree on disk: a copy of the user's checkout, and beside it a private store that remembers how it began.
 * Nothing that is done to the copy's own repository can hide a change from that store.
 */

import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join, relative, resolve } from 'node:path';
import { repositoryTopOf } from '../../platform/paths.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Isolation } from '../bounds/isolation.ts';
import { inheritedRules } from '../checkpoints/inherited-rules.ts';
import { joinFields, type Name, ROOT, readable, splitFields } from '../checkpoints/names.ts';
import { listTree } from '../checkpoints/objects.ts';
import { Store, type StoreOptions } from '../checkpoints/store.ts';
import { unlockLayers } from '../sandbox/borrowing.ts';
import { copyCheckout } from './copying.ts';
import { takeInventory } from './inventory.ts';
import {
  askGitForText,
  gitDirectoriesOf,
  listRefs,
  mirrorRepository,
  startRepository,
} from './repository.ts';

const RECORD = 'worktree.json';
const LAYERS = 'layers';

/** What the worktrees of one user have in common. */
export interface Site extends Pick<StoreOptions, 'env' | 'ownDirectories' | 'claim'> {
  home: string;
  /** Whether a path of the checkout is protected. */
  isProtected(path: string): boolean;
}

/** Written last, so a folder without one holds no work. */
interface WorktreeRecord extends Isolation {
  /** The tree of the project's files at the start. */
  base: string;
  ignored: Name[];
  /** Ignored, and too large to copy. */
  leftOut: Name[];
  /** By folder, the refs of each repository at the start. */
  refs: Record<Name, string>;
}

export interface Worktree extends WorktreeRecord, Pick<Site, 'isProtected'> {
  directory: string;
  /** Its root is the user's checkout. */
  store: Store;
  env: Environment;
}

function storeIn(directory: string, original: string, site: Site): Store {
  return new Store({ ...site, root: original, directory: join(directory, 'start') });
}

/** A repository that ignores the workspace, or holds the whole home, is not the workspace's. */
async function findTop(root: string, { env, home }: Site): Promise<string> {
  const top = repositoryTopOf(root) ?? root;
  const isApart =
    top === root ||
    top === realpathSync(home) ||
    (await askGitForText(top, env, ['check-ignore', '--', root])) !== '';

  return isApart ? root : top;
}

/** The ignore rules that are in no `.gitignore` of the checkout. */
async function furtherRules({ original, gitDirectories }: Isolation, { env, home }: Site): Promise<string> {
  const configured = await askGitForText(original, env, ['config', '--path', 'core.excludesFile']);
  const ofUser = configured || join(env.XDG_CONFIG_HOME || join(home, '.config'), 'git', 'ignore');
  const paths = [resolve(original, ofUser), ...gitDirectories.map((each) => join(each, 'info', 'exclude'))];
  const texts = paths.filter(existsSync).map((path) => new TextDecoder().decode(readFileSync(path)));

  return [inheritedRules(original), ...texts].join('\n');
}

async function writeTree(store: Store, copy: string, files: readonly Name[]): Promise<string> {
  const options = { index: store.path('indexes', 'files'), workTree: copy };
  const present = new Set(files);
  const known = splitFields(await store.git(['ls-files', '-z'], options)).map((path) => `./${path}`);
  const update = (flags: string[], names: readonly Name[]): Promise<Buffer> =>
    store.git(['update-index', ...flags, '-z', '--stdin'], { ...options, input: joinFields(names) });

  await update(
    ['--force-remove'],
    known.filter((name) => !present.has(name)),
  );
  await update(['--add', '--remove', '--replace'], files);

  return store.gitText(['write-tree'], options);
}

async function refsOf(copy: string, env: Environment, folders: Name[]): Promise<Record<Name, string>> {
  const entries = folders.map(async (folder) => [folder, await listRefs(join(copy, readable(folder)), env)]);

  return Object.fromEntries(await Promise.all(entries));
}

interface WorktreeOrder {
  root: string;
  directory: string;
  purpose: Worktree['purpose'];
  /** Every program that may write in it will be confined, so large dependencies can be overlays. */
  mayMount?: boolean;
}

/** Copies the checkout that `root` is in to the empty, real `directory`. */
export async function createWorktree(
  { root, directory, purpose, mayMount }: WorktreeOrder,
  site: Site,
  signal?: AbortSignal,
): Promise<Worktree> {
  const { env } = site;
  const original = await findTop(root, site);
  const copy = join(directory, 'files', basename(original));
  const gitDirectories = existsSync(join(original, '.git')) ? await gitDirectoriesOf(original, env) : [];
  const isolation = { purpose, original, copy, folder: relative(original, root), gitDirectories };
  const store = storeIn(directory, original, site);
  const rules = await furtherRules(isolation, site);

  return store.locked(async () => {
    writeFileSync(store.path('git', 'info', 'exclude'), rules);

    const inventory = await takeInventory(store, { top: original, env, signal });
    const layers = mayMount ? join(directory, LAYERS) : undefined;
    const { leftOut, overlays } = await copyCheckout(isolation, inventory, { layers, env, signal });
    const repositories = [...new Set([ROOT, ...inventory.repositories])];

    mkdirSync(join(copy, isolation.folder), { recursive: true });

    // From the inside out, since an outer repository records the commits of those within it.
    for (const folder of repositories.toReversed()) {
      const [from, to] = [join(original, readable(folder)), join(copy, readable(folder))];

      signal?.throwIfAborted();

      if (!(inventory.repositories.includes(folder) && (await mirrorRepository(from, to, env)))) {
        await startRepository(to, env, rules);
      }
    }

    // A proof's copy never holds work: nothing compares it with its start, and with no record it is not kept.
    const holdsWork = purpose !== 'proof';
    const base = holdsWork ? await writeTree(store, copy, inventory.files) : '';
    const refs = await refsOf(copy, env, repositories);
    const record: WorktreeRecord = {
      ...isolation,
      overlays,
      base,
      ignored: inventory.ignored,
      leftOut,
      refs,
    };

    if (holdsWork) {
      store.write(record, '..', '..', RECORD);
    }

    return { ...record, directory, store, env, isProtected: site.isProtected };
  });
}

/** Undefined for one that was never finished, or is half removed. */
export function readWorktree(directory: string, site: Site): Worktree | undefined {
  const path = join(directory, RECORD);
  const record: WorktreeRecord | undefined = existsSync(path)
    ? JSON.parse(readFileSync(path, 'utf8'))
    : undefined;

  if (!record || !existsSync(record.copy)) {
    return undefined;
  }

  const store = storeIn(directory, record.original, site);

  return { ...record, directory, store, env: site.env, isProtected: site.isProtected };
}

/** The tree of the project's files as they are now, committed or not. */
export function presentTree({ store, copy, env, base, ignored }: Worktree): Promise<string> {
  return store.locked(async () => {
    const tracked = [...(await listTree(store, base)).keys()];
    const { files } = await takeInventory(store, { top: copy, env, tracked, ignored });

    // A crash may have left it, and the store's own lock shows that nobody holds it.
    store.remove('indexes', 'files.lock');

    return writeTree(store, copy, files);
  });
}

/** Whether a commit, branch, tag or stash has been made in it, or moved. */
export async function hasNewHistory({ copy, env, refs }: Worktree): Promise<boolean> {
  const now = await refsOf(copy, env, Object.keys(refs)).catch(() => ({}));

  return JSON.stringify(now) !== JSON.stringify(refs);
}

export async function removeWorktree(directory: string): Promise<void> {
  await rm(join(directory, RECORD), { force: true });
  unlockLayers(join(directory, LAYERS));
  await rm(directory, { recursive: true, force: true, maxRetries: 3 });
}
