/** Tells from the dates of files when the workspace last changed, which no snapshot taken between calls can. */
import { lstat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Workspace } from '../../workspace/workspace.ts';
import { runRipgrep } from '../reading/ripgrep.ts';

const LISTING_TIMEOUT_MS = 10_000;
const LISTING = [
  '--files',
  '--glob=!node_modules',
  '--glob=!.venv',
  '--glob=!__pycache__',
  '--glob=!.*_cache',
];

/** The files that git does not ignore, by absolute path. If ripgrep fails, those that it had found. */
export async function listFiles(workspace: Workspace): Promise<string[]> {
  const paths: string[] = [];
  const signal = AbortSignal.timeout(LISTING_TIMEOUT_MS);

  await runRipgrep({ workspace, cwd: workspace.root, path: '.', signal }, LISTING, (name) => {
    paths.push(join(workspace.root, name));
  }).catch(() => {});

  return paths;
}

/** A file that is gone changed when its folder did. */
async function changedAtMs(path: string): Promise<number> {
  const status = await lstat(path).catch(() => undefined);

  return status?.ctimeMs ?? (path === dirname(path) ? 0 : changedAtMs(dirname(path)));
}

export async function lastChangeMs(paths: readonly string[]): Promise<number> {
  const dates = await Promise.all([...new Set(paths)].map(changedAtMs));

  return dates.reduce((latest, date) => Math.max(latest, date), 0);
}
