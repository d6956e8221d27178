/** Decides which path a mention means. */

import { isDirectory, isPresent, spelledAsOnDisk } from '../../platform/paths.ts';
import { type LineRange, type Mention, splitRange } from '../../workspace/definitions/mentions.ts';
import type { Workspace } from '../../workspace/workspace.ts';

const EXPLICIT_START = /^(?:~|\.{1,2})?\/./;
const FILE_NAME = /^[^@()]*\.[a-z][a-z\d]{0,3}$/i;

export interface Location {
  /** As the user wrote it. */
  path: string;
  range?: LineRange;
}

/** The first reading of the mention that exists. */
export function locate(workspace: Workspace, { names }: Mention): Location | undefined {
  return names
    .flatMap((name): Location[] => [{ path: name }, splitRange(name)])
    .find(({ path }) => path !== '/' && isPresent(spelledAsOnDisk(workspace, path)));
}

/** For a mention that names nothing: the path that was meant, unless it reads as a decorator, handle or package. */
export function missingPath(workspace: Workspace, { names, isDeliberate }: Mention): string | undefined {
  const { path } = splitRange(names.at(-1) ?? '');
  const [folder = '', ...rest] = path.split('/');
  const isInKnownFolder = folder !== '' && rest.length > 0 && isDirectory(spelledAsOnDisk(workspace, folder));

  return isDeliberate || isInKnownFolder || EXPLICIT_START.test(path) || FILE_NAME.test(path)
    ? path
    : undefined;
}
