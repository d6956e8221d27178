/** The ignored directories that are left out: dependencies, build output and caches. */
import { createHash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { childrenOf, statusAt } from './entries.ts';
import { lastPartOf, type Name } from './names.ts';
import { stampOf } from './state.ts';
import type { Store } from './store.ts';

/** Running the tests changes these, which is not worth a word. */
const CACHES = new Set([
  ...['__pycache__', '.pytest_cache', '.mypy_cache', '.ruff_cache', '.hypothesis', '.nyc_output'],
  ...['.cache', '.parcel-cache', '.turbo', '.gradle'],
]);

const GENERATED = new Set([
  ...['node_modules', 'bower_components', '.pnpm-store', 'vendor', 'Pods', 'deps', '.terraform'],
  ...['.venv', 'venv', '.tox', '.nox', 'site-packages', '.dart_tool', '.stack-work', '.zig-cache'],
  ...['dist', 'build', '_build', '.build', 'out', 'target', 'obj', 'DerivedData', 'coverage', 'htmlcov'],
  ...['.next', '.nuxt', '.output', '.svelte-kit', '.angular'],
]);

/** Files by which tools mark a directory as theirs, whatever its name. */
const MARKERS = ['pyvenv.cfg', 'CACHEDIR.TAG', 'CMakeCache.txt'];

/** How much of a directory that is left out is looked at, to tell whether a command changed it. */
const SAMPLED_ENTRIES = 200;

/** What is beneath a directory, the shallowest first. */
function* walk(root: string, directory: Name, wants: (name: Name) => boolean): Generator<[Name, Stats]> {
  const directories = [directory];

  for (const parent of directories) {
    for (const name of childrenOf(root, parent)?.filter(wants) ?? []) {
      const status = statusAt(root, name);

      if (status?.isDirectory()) {
        directories.push(name);
      }

      if (status) {
        yield [name, status];
      }
    }
  }
}

export function kindByName(directory: Name): 'cache' | 'folder' | undefined {
  const name = lastPartOf(directory);

  return CACHES.has(name) ? 'cache' : GENERATED.has(name) ? 'folder' : undefined;
}

export function isBulky({ root, limits }: Store, directory: Name): boolean {
  let entries = 0;
  let bytes = 0;

  for (const [, { size }] of walk(root, directory, (name) => !kindByName(name))) {
    entries += 1;
    bytes += size > limits.ignoredFileBytes ? 0 : size;

    if (entries > limits.ignoredFolderEntries || bytes > limits.ignoredFolderBytes) {
      return true;
    }
  }

  return MARKERS.some((marker) => statusAt(root, `${directory}/${marker}`));
}

/** Changes when an entry of the directory comes or goes, or one of its first files is written. */
export function sampleOf(root: string, directory: Name, covered: ReadonlySet<Name>): string {
  const hash = createHash('sha1');
  let entries = 0;

  // Tools keep their caches under a dot, as in `node_modules/.vite`.
  const counts = (name: Name): boolean =>
    !lastPartOf(name).startsWith('.') && kindByName(name) !== 'cache' && !covered.has(name);

  hash.update(childrenOf(root, directory)?.filter(counts).join('\0') ?? '');

  for (const [name, status] of walk(root, directory, counts)) {
    hash.update(status.isDirectory() ? name : name + stampOf(status));
    entries += 1;

    if (entries === SAMPLED_ENTRIES) {
      break;
    }
  }

  return hash.digest('hex');
}
