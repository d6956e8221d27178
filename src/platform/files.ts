/** Synchronous on purpose: nothing else in this process can come between a check and the write after it. */

import { createHash, type Hash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { systemCodeOf } from '../protocol/errors.ts';
import { tryOr } from './fallback.ts';
import { isMissing } from './paths.ts';
import { temporaryName } from './temporary-files.ts';
import { IS_WINDOWS } from './windows/names.ts';

const PERMISSION_BITS = 0o7777;
const WRITE_BITS = 0o222;

/** About two seconds in all. */
const RENAME_WAITS_MS = [5, 15, 30, 50, 100, 200, 400, 600, 600];
const IN_USE = ['EPERM', 'EACCES', 'EBUSY'];

function unlessMissing<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (isMissing(error)) {
      return undefined;
    }

    throw error;
  }
}

/** What is at a path, or undefined if nothing is. */
export function statusOf(path: string): fs.Stats | undefined {
  return unlessMissing(() => fs.statSync(path));
}

/** A file's text, or undefined if nothing is at the path. */
export function readIfPresent(path: string): string | undefined {
  return unlessMissing(() => fs.readFileSync(path, 'utf8'));
}

/** The hash that tells one version of a file from another, for bytes that arrive in pieces. */
export function startHash(): Hash {
  return createHash('sha256');
}

export function hashOf(bytes: Uint8Array | string): string {
  return startHash().update(bytes).digest('hex');
}

/** A rename ignores the file's own mode, so writers ask first. Mode bits count even for root. */
export function isReadOnly(path: string, status: fs.Stats): boolean {
  try {
    fs.accessSync(path, fs.constants.W_OK);

    return (status.mode & WRITE_BITS) === 0;
  } catch {
    return true;
  }
}

/** Windows refuses while a program has either file open, as a virus scanner does for a moment after each write. */
export function moveFile(
  from: fs.PathLike,
  to: fs.PathLike,
  waitsMs = IS_WINDOWS ? RENAME_WAITS_MS : [],
): void {
  const [waitMs, ...later] = waitsMs;

  try {
    fs.renameSync(from, to);
  } catch (error) {
    const code = systemCodeOf(error);

    if (!IS_WINDOWS || !IN_USE.includes(code ?? '')) {
      throw error;
    }

    if (waitMs === undefined) {
      const message = `${to} is open in another program, or may not be replaced (${code}). Close it there and try again`;

      throw Object.assign(new Error(message), { code: 'EBUSY' });
    }

    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
    moveFile(from, to, later);
  }
}

/** The one atomic write: `fill` makes `temporary`, which then takes the place of `path`. A failure removes it. */
export function renameIntoPlace(temporary: fs.PathLike, path: fs.PathLike, fill: () => void): void {
  try {
    fill();
    moveFile(temporary, path);
  } catch (error) {
    tryOr(() => fs.rmSync(temporary, { force: true }), undefined);

    throw error;
  }
}

/** Replaces a file of our own in one step. By default it is owner-only, and on the disk before it is renamed. */
export function writeAtomically(
  path: string,
  content: Uint8Array | string,
  { mode = 0o600, flush = true, temporary = `${path}.${process.pid}.tmp` } = {},
): void {
  renameIntoPlace(temporary, path, () => fs.writeFileSync(temporary, content, { mode, flush }));
}

/**
 * Puts `bytes` at a real path in one step, keeping mode and owner, or leaves the file as it was.
 * Other hard links keep the old content: they may belong to a package store or to another project.
 */
export function replaceFile(path: string, bytes: Uint8Array, modeIfNew = 0o666): void {
  const previous = statusOf(path);
  const temporary = join(dirname(path), temporaryName());

  fs.mkdirSync(dirname(path), { recursive: true });

  const descriptor = fs.openSync(temporary, 'wx', previous ? 0o600 : modeIfNew);

  try {
    renameIntoPlace(temporary, path, () => {
      // Unlike a single write, this goes on after a short one and so meets the error of a full disk.
      fs.writeFileSync(descriptor, bytes);

      if (previous) {
        copyOwner(descriptor, previous);
        fs.fchmodSync(descriptor, previous.mode & PERMISSION_BITS);
      }

      fs.fsyncSync(descriptor);
    });
  } finally {
    fs.closeSync(descriptor);
  }
}

function copyOwner(descriptor: number, { uid, gid }: fs.Stats): void {
  try {
    fs.fchownSync(descriptor, -1, gid);
    fs.fchownSync(descriptor, uid, -1);
  } catch {
    // Only root may give a file away. Anybody else becomes its owner, as with any editor that renames.
  }
}
