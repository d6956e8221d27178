/** The product's own environment variables, and the directories they can move. */
import { isAbsolute, join, resolve } from 'node:path';
import type { Environment, Host } from '../protocol/host.ts';

const DIRECTORY_NAME = 'banana-code';

export interface Directories {
  /** Settings, keys and chats. */
  config: string;
  /** What the program can make again. */
  data: string;
}

/** Reads `BANANA_<name>`, else `BANYA_<name>`. A blank variable counts as unset. */
export function productVariable(env: Environment, name: string): string | undefined {
  return env[`BANANA_${name}`]?.trim() || env[`BANYA_${name}`]?.trim() || undefined;
}

export function findDirectories({ env, cwd, home }: Host): Directories {
  function locate(ownName: string, xdgName: string, fallback: string): string {
    const own = productVariable(env, ownName);
    const xdg = env[xdgName];

    // The XDG specification says to ignore a relative path.
    return own
      ? resolve(cwd, own)
      : join(xdg && isAbsolute(xdg) ? xdg : join(home, fallback), DIRECTORY_NAME);
  }

  return {
    config: locate('CONFIG_DIR', 'XDG_CONFIG_HOME', '.config'),
    data: locate('DATA_DIR', 'XDG_DATA_HOME', '.local/share'),
  };
}
