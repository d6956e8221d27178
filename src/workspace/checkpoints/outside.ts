/** Notices what a command does to the paths that it names beyond a snapshot's reach, so as to report it. */
import { isWithin } from '../../platform/paths.ts';
import { statusAt } from './entries.ts';
import { ROOT } from './names.ts';
import { stampOf } from './state.ts';

/** Others change a directory such as `/tmp` all the time, so only its going counts. */
function stampAt(path: string): string {
  const status = statusAt(path, ROOT);

  return status?.isDirectory() ? 'directory' : status?.isFile() ? stampOf(status) : '';
}

/** Call it before the command, and what it returns afterwards. A new file destroys nothing, and is not reported. */
export function watchOutside(top: string, targets: readonly string[]): () => string[] {
  const stamps = targets
    .filter((path) => !isWithin(top, path))
    .map((path) => ({ path, stamp: stampAt(path) }));

  return () =>
    stamps
      .filter(({ path, stamp }) => stamp !== '' && stamp !== stampAt(path))
      .map(({ path }) => `${path} (outside the workspace)`);
}
