/** The product's own environment variables, and the directories they can move. */
import { existsSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import type { Environment, Host } from '../protocol/host.ts';
import { withUsualNames } from './windows/launch.ts';
import { IS_WINDOWS } from './windows/names.ts';

const DIRECTORY_NAME = 'banana-code';

export const BANYA_FILES = ['config.yaml', 'keys.json', 'auth.json'];

export interface Directories {
  /** Settings, keys and chats. */
  config: string;
  /** What the program can make again. */
  data: string;
  /** Banya's own settings, which are only read. */
  banya: string;
}

/** A copy of a process's variables. Windows spells `PATH` as `Path`, which a plain object would tell apart. */
export function copyEnvironment(env: Environment): Environment {
  return IS_WINDOWS ? withUsualNames(env) : { ...env };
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
  // One variable moves both programs' settings, and whoever moved only ours still has Banya's at home.
  const movedBanya = [env.BANYA_CONFIG_DIR, env.BANANA_CONFIG_DIR]
    .flatMap((given) => (given?.trim() ? resolve(cwd, given.trim()) : []))
    .find((directory) => BANYA_FILES.some((name) => existsSync(join(directory, name))));

  return {
    config: resolve(cwd, productVariable(env, 'CONFIG_DIR') ?? join(configBase, DIRECTORY_NAME)),
    data: resolve(cwd, productVariable(env, 'DATA_DIR') ?? join(dataBase, DIRECTORY_NAME)),
    banya: movedBanya ?? join(configBase, 'banya'),
  };
}
