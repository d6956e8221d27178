import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findDirectories } from '../../platform/environment.ts';
import { writeAtomically } from '../../platform/files.ts';
import { BananaError, messageOf } from '../../protocol/errors.ts';

/** The hash of all the native files, which the build fills in. */
declare const NATIVE_HASH: string;

/**
 * The system cannot run a file inside the binary, so each is copied out at its first use. It goes to the data
 * directory, where a sandboxed command cannot replace it.
 */
export function unpack(name: 'rg' | 'pty.node' | 'spawn-helper'): string {
  const { data } = findDirectories({ env: process.env, cwd: process.cwd(), home: homedir() });
  const folder = join(data, 'native', NATIVE_HASH);
  const path = join(folder, name);

  if (existsSync(path)) {
    return path;
  }

  try {
    const content = readFileSync(fileURLToPath(new URL(`native/${name}`, import.meta.url)));

    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeAtomically(path, content, { mode: 0o700 });

    return path;
  } catch (error) {
    throw new BananaError(
      'storage',
      `${name} could not be unpacked into ${folder} (${messageOf(error)}). Make room, or set BANANA_DATA_DIR.`,
    );
  }
}
