/** Fills a worktree. Files are copied and never linked, since an install rewrites some of them in place. */
import { constants } from 'node:fs';
import * as fs from 'node:fs/promises';
import { dirname, isAbsolute, resolve } from 'node:path';
import { isWithin } from '../../platform/paths.ts';
import { systemCodeOf } from '../../protocol/errors.ts';
import { copyOf, type Isolation } from '../bounds/isolation.ts';
import { childrenOf, statusAt } from '../checkpoints/entries.ts';
import { MEGABYTE } from '../checkpoints/limits.ts';
import { locate, type Name, ROOT } from '../checkpoints/names.ts';
import { type Inventory, isDependencyFolder } from './inventory.ts';
import { relocateDependencies } from './relocation.ts';

const MAX_IGNORED_BYTES = 256 * MEGABYTE;
const MAX_IGNORED_ENTRIES = 20_000;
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

function isSmall(top: string, name: Name): boolean {
  let entries = 0;
  let bytes = 0;

  for (const each of walk(top, name)) {
    entries += 1;
    bytes += statusAt(top, each)?.size ?? 0;

    if (entries > MAX_IGNORED_ENTRIES || bytes > MAX_IGNORED_BYTES) {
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

    if (!isAbsolute(written) && isWithin(from, destination)) {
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

/** Returns the ignored files and folders that are too large to copy. */
export async function copyCheckout(
  isolation: Isolation,
  { directories, files, ignored }: Inventory,
  signal?: AbortSignal,
): Promise<Name[]> {
  const { original, copy } = isolation;
  const copier = new Copier(isolation, signal);
  const whole = { from: original, to: copy };
  const leftOut: Name[] = [];

  await copier.copyAll(whole, [ROOT, ...directories, ...files]);

  for (const name of ignored) {
    if (isDependencyFolder(original, name)) {
      // The folder itself may be a link to a shared one, which an install would write through.
      const from = await fs.realpath(locate(original, name)).catch(() => undefined);
      const to = locate(copy, name).toString();

      if (from !== undefined) {
        await copier.copyAll({ from, to }, walk(from, ROOT));
        relocateDependencies(to, [
          [locate(original, name).toString(), to],
          [from, to],
          [original, copy],
        ]);
      }
    } else if (isSmall(original, name) && !isWithin(locate(original, name).toString(), copy)) {
      await copier.copyAll(whole, walk(original, name));
    } else {
      leftOut.push(name);
    }
  }

  return leftOut;
}
