import { absolutePath, displayPath, resolvePath, spelledAsOnDisk } from '../platform/paths.ts';
import { IS_WINDOWS, whyNoFile } from '../platform/windows/names.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** What a path argument points at. */
export interface Target {
  /** Absolute, with symlinks resolved. */
  path: string;
  /** What the user and the model are shown. */
  name: string;
  /** Throws if a symlink has since made the approved path lead somewhere else. */
  confirmUnmoved(): void;
}

export function targetOf(workspace: Workspace, argument: string): Target {
  const { root, home } = workspace;
  const fault = IS_WINDOWS && whyNoFile(absolutePath(workspace, argument), [root, home]);

  if (fault) {
    throw new Error(`${argument} ${fault}.`);
  }

  const locate = (): string => resolvePath(workspace, spelledAsOnDisk(workspace, argument));
  const path = locate();
  const name = displayPath(workspace, path);

  function confirmUnmoved(): void {
    if (locate() !== path) {
      throw new Error(
        `${argument} now leads to another place, so nothing was done. Check it and call again.`,
      );
    }
  }

  return { path, name, confirmUnmoved };
}
