/** Carries out planned steps in the workspace. Never follows a symlink. */

import * as fs from 'node:fs';
import { renameIntoPlace } from '../../platform/files.ts';
import { temporaryName } from '../../platform/temporary-files.ts';
import { messageOf, systemCodeOf } from '../../protocol/errors.ts';
import {
  type Change,
  type Entry,
  hasContent,
  hasRealParents,
  isDirectory,
  isSame,
  stateAt,
  statusAt,
} from './entries.ts';
import { OWNER_ACCESS } from './leftovers.ts';
import { locate, type Name, parentOf, readable } from './names.ts';
import { withBytes } from './objects.ts';
import type { Store } from './store.ts';

function put(root: string, name: Name, { kind, mode }: Entry, bytes: Buffer): void {
  const temporary = locate(root, `${parentOf(name)}/${temporaryName()}`);
  const owner = statusAt(root, name) ?? statusAt(root, parentOf(name));

  renameIntoPlace(temporary, locate(root, name), () => {
    if (kind === 'link') {
      fs.symlinkSync(bytes, temporary);
    } else {
      fs.writeFileSync(temporary, bytes, { flag: 'wx', mode: 0o600 });
    }

    // Root, as in a container, must not take the user's files away from them.
    if (owner && process.getuid?.() === 0 && owner.uid !== 0) {
      fs.lchownSync(temporary, owner.uid, owner.gid);
    }

    if (kind === 'file') {
      fs.chmodSync(temporary, mode);
    }
  });
}

/** `steps` are sorted by name. One that fails does not stop the others. Returns the failures, in words. */
export async function carryOut(store: Store, steps: readonly Change[]): Promise<string[]> {
  const { root } = store;
  const failures = new Map<Name, string>();

  /** Synchronous, so that the check is still true when `act` runs. */
  function attempt(name: Name, expected: Entry | null | 'directory', act: (path: Buffer) => void): void {
    if (failures.has(name)) {
      return;
    }

    try {
      const now = stateAt(store, name);

      if (
        !hasRealParents(root, name) ||
        !(expected === 'directory' ? isDirectory(now) : isSame(now, expected))
      ) {
        throw new Error('it, or its folder, is not as it was a moment ago');
      }

      act(locate(root, name));
    } catch (error) {
      failures.set(name, `${readable(name)} (${systemCodeOf(error) ?? messageOf(error)})`);
    }
  }

  // Directories stay open to us until the end, whatever their modes were or will be.
  for (const { name, before } of steps) {
    if (before?.kind === 'directory') {
      attempt(name, before, (path) => fs.chmodSync(path, before.mode | OWNER_ACCESS));
    }
  }

  for (const { name, before, after } of steps.toReversed()) {
    if (isDirectory(before) && !isDirectory(after)) {
      attempt(name, 'directory', (path) => fs.rmdirSync(path));
    } else if (hasContent(before) && !hasContent(after)) {
      attempt(name, before, (path) => fs.unlinkSync(path));
    }
  }

  for (const { name } of steps.filter(({ before, after }) => isDirectory(after) && !isDirectory(before))) {
    attempt(name, null, (path) => fs.mkdirSync(path, OWNER_ACCESS));
  }

  const files = steps.flatMap(({ name, before, after }) =>
    hasContent(after) ? { name, before, after } : [],
  );

  for await (const [{ name, before, after }, bytes] of withBytes(store, files, (file) => file.after.blob)) {
    attempt(name, hasContent(before) ? before : null, () => put(root, name, after, bytes));
  }

  for (const { name, after } of steps.toReversed()) {
    if (after?.kind === 'directory') {
      attempt(name, 'directory', (path) => fs.chmodSync(path, after.mode));
    }
  }

  return [...failures.values()];
}
