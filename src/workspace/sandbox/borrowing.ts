/** Sets up a worktree's overlays, and turns them into real copies where a mount will not do. */
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { pathsIn } from '../../platform/paths.ts';
import type { Environment } from '../../protocol/host.ts';
import type { Isolation, Overlay } from '../bounds/isolation.ts';
import { runWithOverlay } from './bubblewrap.ts';
import { COPIED_MARK, overlaysOf, upperOf } from './overlays.ts';

const copying = new Map<string, Promise<void>>();

/** Tries the mount, which takes bubblewrap 0.11, Linux 5.11 and file systems that allow it. */
export async function canMount(overlay: Overlay, site: { root: string; env: Environment }): Promise<boolean> {
  // Nothing in another user's folder could be changed through the mount.
  if (process.platform !== 'linux' || statSync(overlay.lower).uid !== process.getuid?.()) {
    return false;
  }

  mkdirSync(upperOf(overlay), { recursive: true });
  mkdirSync(overlay.target, { recursive: true });

  return runWithOverlay(site, overlay, ['true']).then(
    () => true,
    () => false,
  );
}

/** What lies directly in a `node_modules`, or in one of its scopes. */
export function packagesIn(folder: string): string[] {
  return pathsIn(folder).flatMap((path) =>
    basename(path).startsWith('@') && lstatSync(path).isDirectory() ? pathsIn(path) : path,
  );
}

/** Whether a command has installed, changed or removed a package, which only other commands can see. */
export function hasChangedPackages(worktree: Isolation): boolean {
  return overlaysOf(worktree)
    .flatMap((overlay) => packagesIn(upperOf(overlay)))
    .some((path) => !basename(path).startsWith('.') && !lstatSync(path).isSymbolicLink());
}

async function copyOverlay(overlay: Overlay, site: { root: string; env: Environment }): Promise<void> {
  const { layer, target } = overlay;
  const whole = join(layer, 'whole');

  rmSync(whole, { recursive: true, force: true });
  await runWithOverlay(site, overlay, ['cp', '-RPp', `${target}/.`, whole]);

  // The folder itself stays, since a job that is running has the overlay mounted on it.
  for (const path of pathsIn(target)) {
    rmSync(path, { recursive: true });
  }

  for (const name of readdirSync(whole)) {
    renameSync(join(whole, name), join(target, name));
  }

  writeFileSync(join(layer, COPIED_MARK), '');
}

/** Afterwards nothing in the worktree leads to the user's dependencies, so that any program may write there. */
export async function copyOverlays(worktree: Isolation, env: Environment): Promise<void> {
  for (const overlay of overlaysOf(worktree)) {
    const { layer } = overlay;
    const work =
      copying.get(layer) ??
      copyOverlay(overlay, { root: worktree.copy, env }).finally(() => copying.delete(layer));

    copying.set(layer, work);
    await work;
  }
}

/** The kernel leaves in each work folder one that even its owner may not enter, and so could not remove. */
export function unlockLayers(layers: string): void {
  const folders = pathsIn(layers).flatMap(pathsIn);

  for (const path of folders.filter((each) => basename(each).startsWith('work-')).flatMap(pathsIn)) {
    chmodSync(path, 0o700);
  }
}
