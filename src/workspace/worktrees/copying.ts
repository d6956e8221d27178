/** Fills a worktree. Files are never hard-linked, since an install rewrites some of them in place. */
import { constants, mkdirSync, symlinkSync } from 'node:fs';
import * as fs from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isWithin } from '../../platform/paths.ts';
import { systemCodeOf } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { copyOf, type Isolation, isInPlace, type Overlay } from '../bounds/isolation.ts';
import { childrenOf, statusAt } from '../checkpoints/entries.ts';
import { MEGABYTE } from '../checkpoints/limits.ts';
import { locate, type Name, nameOf, parentOf, ROOT } from '../checkpoints/names.ts';
import { canMount, packagesIn } from '../sandbox/borrowing.ts';
import { upperOf } from '../sandbox/overlays.ts';
import { type Inventory, isDependencyFolder } from './inventory.ts';
import { relocateDependencies } from './relocation.ts';

const MAX_IGNORED = { bytes: 256 * MEGABYTE, entries: 20_000 };
/** Up to here a copy is as quick as a mount. */
const MAX_UNMOUNTED = { bytes: 32 * MEGABYTE, entries: 500 };
/** The folders with a dot in `node_modules` that hold packages. The others are caches. */
const PACKAGE_STORES = ['.pnpm', '.store', '.bun', '.deno', '.prisma'];
const KEPT_FREE_BYTES = 512 * MEGABYTE;
const BYTES_BETWEEN_CHECKS = 32 * MEGABYTE;
const FILES_AT_ONCE = 32;

/** What has gone since it was listed, or belongs to another user, such as a container's data. */
const PASSED_OVER = ['ENOENT', 'EACCES'];

interface Trees {
  from: string;
  to: string;
}

/** `name` and all beneath it, each folder before what is in it. */
function* walk(top: string, name: Name): Generator<Name> {
  yield name;

  for (const child of statusAt(top, name)?.isDirectory() ? (childrenOf(top, name) ?? []) : []) {
    // A `.git` file would lead commands in the copy to the user's repository.
    if (!child.endsWith('/.git')) {
      yield* walk(top, child);
    }
  }
}

function fits(limit: typeof MAX_IGNORED, top: string, name: Name): boolean {
  let entries = 0;
  let bytes = 0;

  for (const each of walk(top, name)) {
    entries += 1;
    bytes += statusAt(top, each)?.size ?? 0;

    if (entries > limit.entries || bytes > limit.bytes) {
      return false;
    }
  }

  return true;
}

class Copier {
  private uncheckedBytes = BYTES_BETWEEN_CHECKS;

  constructor(
    private readonly isolation: Isolation,
    private readonly signal: AbortSignal | undefined,
  ) {}

  async copyAll(trees: Trees, names: Iterable<Name>): Promise<void> {
    const batch: Name[] = [];

    for (const name of names) {
      if (statusAt(trees.from, name)?.isDirectory()) {
        await fs.mkdir(locate(trees.to, name), { recursive: true });
      } else if (batch.push(name) === FILES_AT_ONCE) {
        await this.copyBatch(trees, batch.splice(0));
      }
    }

    await this.copyBatch(trees, batch);
  }

  /** Waits for every copy even when one fails, so that none is still writing when the folder is removed. */
  private async copyBatch(trees: Trees, names: Name[]): Promise<void> {
    this.signal?.throwIfAborted();

    for (const outcome of await Promise.allSettled(names.map((name) => this.copyOne(trees, name)))) {
      if (outcome.status === 'rejected' && !PASSED_OVER.includes(systemCodeOf(outcome.reason) ?? '')) {
        throw outcome.reason;
      }
    }
  }

  private async copyOne(trees: Trees, name: Name): Promise<void> {
    const source = locate(trees.from, name);
    const target = locate(trees.to, name);
    const status = statusAt(trees.from, name);

    if (status?.isSymbolicLink()) {
      await fs.symlink(await this.linkFor(trees, source), target);
    } else if (status?.isFile()) {
      await this.requireRoom(status.size);
      await fs.copyFile(source, target, constants.COPYFILE_FICLONE);
      // Build tools tell by the times what is up to date.
      await fs.utimes(target, status.atimeMs / 1000, status.mtimeMs / 1000);
    }
  }

  /** A link into the checkout leads into the copy, and a link out of it leads where it did. */
  private async linkFor({ from }: Trees, source: Buffer): Promise<string> {
    const written = await fs.readlink(source);
    const destination = resolve(dirname(source.toString()), written);

    if (isInPlace(this.isolation) || (!isAbsolute(written) && isWithin(from, destination))) {
      return written;
    }

    const real = await fs.realpath(destination).catch(() => destination);

    return copyOf(this.isolation, isWithin(this.isolation.original, real) ? real : destination);
  }

  private async requireRoom(bytes: number): Promise<void> {
    this.uncheckedBytes += bytes;

    if (this.uncheckedBytes >= BYTES_BETWEEN_CHECKS) {
      this.uncheckedBytes = 0;

      const { bavail, bsize } = await fs.statfs(this.isolation.copy);

      if (bavail * bsize - bytes < KEPT_FREE_BYTES) {
        throw new Error(`the disk would have less than ${KEPT_FREE_BYTES / MEGABYTE} MB left`);
      }
    }
  }
}

function relocate(isolation: Isolation, name: Name, { from, to }: Trees): void {
  const { original, copy } = isolation;
  const target = locate(copy, name).toString();

  if (!isInPlace(isolation)) {
    relocateDependencies(to, [
      [locate(original, name).toString(), target],
      [from, target],
      [original, copy],
    ]);
  }
}

/**
 * An attempt's `node_modules`. Links and launchers are copied, to lead into the copy. File tools and language
 * servers see no overlay, so beneath it lies a link to each package.
 */
async function furnish(copier: Copier, isolation: Isolation, name: Name, overlay: Overlay): Promise<void> {
  const { lower: from, target } = overlay;
  const entries = packagesIn(from).map((path) => ({ path, name: nameOf(from, path) }));
  const links = entries
    .filter((entry) => statusAt(from, entry.name)?.isSymbolicLink())
    .map((entry) => entry.name);
  const copied = [...new Set([...links.flatMap((link) => [parentOf(link), link]), ...walk(from, './.bin')])];

  for (const to of [upperOf(overlay), target]) {
    await copier.copyAll({ from, to }, copied);
    relocate(isolation, name, { from, to });
  }

  for (const { path } of entries.filter((entry) => !links.includes(entry.name))) {
    const link = join(target, relative(from, path));

    if (!basename(path).startsWith('.') || PACKAGE_STORES.includes(basename(path))) {
      mkdirSync(dirname(link), { recursive: true });
      // On Windows a junction, unlike a symlink, needs no privilege.
      symlinkSync(path, link, 'junction');
    }
  }
}

interface CopyOptions {
  /** The folder for the layers of overlays. Without it, nothing is mounted. */
  layers: string | undefined;
  env: Environment;
  signal: AbortSignal | undefined;
}

/** `leftOut` are the ignored files and folders that are too large to copy. */
export async function copyCheckout(
  isolation: Isolation,
  { directories, files, ignored }: Inventory,
  { layers, env, signal }: CopyOptions,
): Promise<{ leftOut: Name[]; overlays: Overlay[] }> {
  const { original, copy } = isolation;
  const copier = new Copier(isolation, signal);
  const whole = { from: original, to: copy };
  const leftOut: Name[] = [];
  const overlays: Overlay[] = [];

  async function mount(name: Name, { from, to }: Trees): Promise<boolean> {
    const overlay = layers && { lower: from, target: to, layer: join(layers, String(overlays.length)) };
    // Only in place do the paths that a Python environment or a build has written down still hold.
    const isWanted = isInPlace(isolation) || name.endsWith('/node_modules');

    if (!overlay || !isWanted || !statusAt(from, ROOT)?.isDirectory() || fits(MAX_UNMOUNTED, from, ROOT)) {
      return false;
    }

    if (!(await canMount(overlay, { root: original, env }))) {
      return false;
    }

    overlays.push(overlay);

    if (!isInPlace(isolation)) {
      await furnish(copier, isolation, name, overlay);
    }

    return true;
  }

  await copier.copyAll(whole, [ROOT, ...directories, ...files]);

  for (const name of ignored) {
    const path = locate(original, name).toString();
    const to = locate(copy, name).toString();

    if (isDependencyFolder(original, name)) {
      // The folder itself may be a link to a shared one, which an install would write through.
      const from = await fs.realpath(path).catch(() => undefined);

      if (from !== undefined && !(await mount(name, { from, to }))) {
        await copier.copyAll({ from, to }, walk(from, ROOT));
        relocate(isolation, name, { from, to });
      }
    } else if (isWithin(path, copy)) {
      leftOut.push(name);
    } else if (!(await mount(name, { from: path, to }))) {
      if (fits(MAX_IGNORED, original, name)) {
        await copier.copyAll(whole, walk(original, name));
      } else {
        leftOut.push(name);
      }
    }
  }

  return { leftOut, overlays };
}
