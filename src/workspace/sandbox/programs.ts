import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin, searchFolders } from '../../platform/paths.ts';
import type { Environment } from '../../protocol/host.ts';

const INSTALL = 'sudo apt install';
const PACKAGES = { bwrap: 'bubblewrap', nsenter: 'util-linux', env: 'coreutils', bash: 'bash' };

export type Programs = Record<keyof typeof PACKAGES, string>;

/** Never from the workspace, where a confined command could have put its own. */
export function findPrograms(env: Environment, root: string): Programs {
  const folders = searchFolders(env).filter((folder) => root === '/' || !isWithin(root, folder));

  function find(name: keyof Programs): string {
    const path = folders.map((folder) => join(folder, name)).find(existsSync);

    if (path === undefined) {
      throw new Error(`${PACKAGES[name]} is not installed. Install it with: ${INSTALL} ${PACKAGES[name]}`);
    }

    return path;
  }

  return { bwrap: find('bwrap'), nsenter: find('nsenter'), env: find('env'), bash: find('bash') };
}
