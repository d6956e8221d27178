/** The secrets in a project's `.env` files, which a script or `git diff` can print without naming the file. */

import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { tryOr } from '../../platform/fallback.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { secretVariables } from './variables.ts';

const ENV_FILE = /^\.env(?:rc$|$|\.)|\.env$|^\.dev\.vars$/i;
const MAX_FILE_BYTES = 1024 * 1024;
/** Enough for `apps/web/.env`. */
const MAX_DEPTH = 2;
const MAX_FOLDERS = 300;

function secretsIn(path: string): string[] {
  try {
    const status = statSync(path);
    const text = status.isFile() && status.size <= MAX_FILE_BYTES ? readFileSync(path) : undefined;

    return secretVariables({ ...parseEnv(new TextDecoder().decode(text)) });
  } catch {
    // What Banana cannot read, its commands cannot either.
    return [];
  }
}

/** Looks in these folders and, nearest first, in those below them. */
export function envFileSecrets(workspace: Workspace, starts: readonly string[], depth = MAX_DEPTH): string[] {
  const folders = starts.map((path) => ({ path, depth }));
  const secrets: string[] = [];

  for (const folder of folders) {
    for (const entry of tryOr(() => readdirSync(folder.path, { withFileTypes: true }), [])) {
      const path = join(folder.path, entry.name);

      if (!entry.isDirectory()) {
        secrets.push(
          ...(ENV_FILE.test(entry.name) && workspace.protectedPaths.covers(path) ? secretsIn(path) : []),
        );
      } else if (folder.depth > 0 && folders.length < MAX_FOLDERS && !/^\.|^node_modules$/.test(entry.name)) {
        folders.push({ path, depth: folder.depth - 1 });
      }
    }
  }

  return secrets;
}
