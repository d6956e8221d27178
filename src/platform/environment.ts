/** The product's own environment variables, and the directories they can move. */
import { isAbsolute, join, resolve } from 'node:path';
import type { Environment, Host } from '../protocol/host.ts';

const DIRECTORY_NAME = 'banana-code';

export interface Directories {
  /** Settings, keys and chats. */
  config: string;
  /** What the program can make again. */
  data: string;
  /** Banya's own settings, which are only read. */
  banya: string;
}

/** Reads `BANANA_<name>`, else `BANYA_<name>`. A blank variable counts as unset. */
export function productVariable(env: Environment, name: string): string | undefined {
  return env[`BANANA_${name}`]?.trim() || env[`BANYA_${name}`]?.trim() || undefined;
}

export function findDirectories({ env, cwd, home }: Host): Directories {
  function base(xdgName: string, fallback: string): string {
    const xdg = env[xdgName];

    // The XDG specification says to ignore a relative path.
    return xdg && isAbsolute(xdg) ? xdg : join(home, fallback);
  }

  const configBase = base('XDG_CONFIG_HOME', '.config');
  const dataBase = base('XDG_DATA_HOME', '.local/share');

  return {
    config: resolve(cwd, productVariable(env, 'CONFIG_DIR') ?? join(configBase, DIRECTORY_NAME)),
    data: resolve(cwd, productVariable(env, 'DATA_DIR') ?? join(dataBase, DIRECTORY_NAME)),
    banya: join(configBase, 'banya'),
  };
}
