import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { findDirectories } from '../../platform/environment.ts';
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
  const temporary = `${path}.${process.pid}`;

  if (existsSync(path)) {
    return path;
  }

  try {
    const content = readFileSync(fileURLToPath(new URL(`native/${name}`, import.meta.url)));

    mkdirSync(folder, { recursive: true, mode: 0o700 });
    writeFileSync(temporary, content, { mode: 0o700, flush: true });
    renameSync(temporary, path);

    return path;
  } catch (error) {
    if (existsSync(temporary)) {
      rmSync(temporary);
    }

    throw new BananaError(
      'storage',
      `${name} could not be unpacked into ${folder} (${messageOf(error)}). Make room, or set BANANA_DATA_DIR.`,
    );
  }
}
