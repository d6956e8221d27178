import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ancestorsOf } from '../../platform/paths.ts';

/** From the root of the repository down to `folder`. Outside a repository, only `folder`. */
export function foldersDownTo(folder: string): [string, ...string[]] {
  const upwards = [folder, ...ancestorsOf(folder)];
  const top = upwards.findIndex((each) => existsSync(join(each, '.git')));

  return [upwards[top] ?? folder, ...upwards.slice(0, Math.max(top, 0)).reverse()];
}
