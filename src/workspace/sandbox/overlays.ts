/** A worktree's large folders are mounted, not copied: commands read the user's, and write to a layer of their own. */
import { existsSync, mkdtempSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { tryOr } from '../../platform/fallback.ts';
import type { Isolation, Overlay } from '../bounds/isolation.ts';

/** In a layer: the worktree has since been given a real copy of the folder. */
export const COPIED_MARK = 'copied';

export function upperOf({ layer }: Overlay): string {
  return join(layer, 'upper');
}

/** Those that still stand for a folder. A command may have moved one, or left a link in its way. */
export function overlaysOf(worktree: Isolation | undefined): Overlay[] {
  return (worktree?.overlays ?? []).filter(
    ({ layer, target }) =>
      !existsSync(join(layer, COPIED_MARK)) && tryOr(() => realpathSync(target), '') === target,
  );
}

/** For bubblewrap. Mounting empties the work folder, so commands that run at once each need their own. */
export function overlayArguments(overlay: Overlay, path: string): string[] {
  const work = mkdtempSync(join(overlay.layer, 'work-'));

  return ['--overlay-src', overlay.lower, '--overlay', upperOf(overlay), work, path];
}
