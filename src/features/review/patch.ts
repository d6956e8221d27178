/** Changes as `git apply` takes them, and the files that they touch. */
import { closeSync, lstatSync, openSync, readSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { concealKeys, concealKnown } from '../../agent/secrets/concealment.ts';
import { type Change, hasContent } from '../../workspace/checkpoints/entries.ts';
import { isAbove, readable } from '../../workspace/checkpoints/names.ts';
import { treesOf } from '../../workspace/checkpoints/patch.ts';
import type { Store } from '../../workspace/checkpoints/store.ts';
import { MAX_PATCH_BYTES, patchTooLarge } from '../../workspace/staging.ts';
import { type Dossier, MAX_FILES, pathOfDiff, splitByFile } from './dossier.ts';

/** More than the critic is shown of any file. */
const READ_BYTES = 64 * 1024;

export interface Patch {
  /** Not text, since the files need not be UTF-8. */
  bytes: Buffer;
  /** What the paths start from, with symlinks resolved. */
  directory: string;
  paths: string[];
}

/** It leaves out what lies above the workspace, and ignored files such as logs that only commands wrote. */
export async function checkpointPatch(store: Store, changes: readonly Change[]): Promise<Patch> {
  const files = changes.filter(
    ({ name, before, after, isIgnored }) =>
      !isIgnored && !isAbove(name) && (hasContent(before) || hasContent(after)),
  );
  const diff = async (): Promise<Buffer> =>
    store.git(['diff-tree', '-r', '--patch', '--binary', ...(await treesOf(store, files))], {
      maxBytes: MAX_PATCH_BYTES,
    });
  const bytes = files.length > 0 ? await store.locked(diff) : Buffer.alloc(0);

  if (bytes.length > MAX_PATCH_BYTES) {
    throw patchTooLarge();
  }

  return { bytes, directory: store.root, paths: files.map(({ name }) => readable(name)) };
}

/**
 * A settings file such as `.npmrc` may hold any secret. Code is left out only for gaining one of the user's own,
 * since a made-up token in a test is part of the work.
 */
function givesSecretAway(path: string, diff: string, keys: readonly string[]): boolean {
  const added = diff.match(/^\+.*/gm)?.join('\n') ?? '';

  return basename(path).startsWith('.')
    ? concealKeys(diff, keys) !== diff
    : concealKnown(added, keys) !== added;
}

/** A stand-in would spoil the patch, so a file that is protected or gives a secret away is left out whole. */
export function withoutSecrets(
  patch: Patch,
  isProtected: (realPath: string) => boolean,
  keys: readonly string[],
): { patch: Patch; leftOut: string[] } {
  const leftOut = new Set<string>();
  const kept = splitByFile(patch.bytes.toString('latin1'))
    .map((diff) => Buffer.from(diff, 'latin1'))
    .filter((bytes) => {
      const diff = bytes.toString();
      const path = pathOfDiff(diff) ?? '';

      if (isProtected(join(patch.directory, path)) || givesSecretAway(path, diff, keys)) {
        leftOut.add(path);
      }

      return !leftOut.has(path);
    });
  const paths = patch.paths.filter((path) => !leftOut.has(path));

  return { patch: { ...patch, bytes: Buffer.concat(kept), paths }, leftOut: [...leftOut] };
}

/** Undefined for what is gone, binary or no plain file. A symlink could lead to anything, so none is followed. */
function startOf(path: string): string | undefined {
  try {
    if (realpathSync(path) !== path || !lstatSync(path).isFile()) {
      return undefined;
    }

    const buffer = Buffer.alloc(READ_BYTES);
    const descriptor = openSync(path, 'r');
    const bytes = buffer.subarray(0, readSync(descriptor, buffer));

    closeSync(descriptor);

    return bytes.includes(0) ? undefined : bytes.toString();
  } catch {
    return undefined;
  }
}

export function dossierPartsOf({
  bytes,
  directory,
  paths,
}: Patch): Pick<Dossier, 'patch' | 'files' | 'directory'> {
  const files = paths.slice(0, MAX_FILES).flatMap((path) => {
    const text = startOf(join(directory, path));

    return text === undefined ? [] : { path, text };
  });

  return { patch: bytes.toString(), files, directory };
}
