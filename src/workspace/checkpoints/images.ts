/** A file tool names what it writes, so only those paths are read, just before and just after. */
import type { Difference } from './comparison.ts';
import { capture, isSame } from './entries.ts';
import { ancestorsOf, type Name, readable } from './names.ts';
import type { Images } from './running.ts';
import type { Store } from './store.ts';

/** `paths` are real. `uncovered` holds those that undo could not put back, in words. */
export function takeImages(
  store: Store,
  paths: readonly string[],
): { images: Images; written: Name[]; uncovered: string[] } {
  const images: Images = {};
  const written: Name[] = [];
  const uncovered: string[] = [];

  for (const path of paths) {
    const name = store.nameOf(path);

    if (name === undefined || store.isOffLimits(name)) {
      uncovered.push(
        `${path} (${name === undefined ? 'outside the workspace' : "git's or Banana's own data"})`,
      );
      continue;
    }

    written.push(name);

    for (const place of [...ancestorsOf(name), name].filter((each) => !(each in images))) {
      images[place] = capture(store, place);
    }
  }

  return { images, written, uncovered };
}

export function compareImages(store: Store, images: Images): Difference {
  const { changes, uncovered }: Difference = { changes: [], uncovered: [] };

  for (const [name, before] of Object.entries(images)) {
    const after = capture(store, name);

    if (before === 'opaque' || after === 'opaque') {
      uncovered.push(`${readable(name)} (too large or unreadable)`);
    } else if (!isSame(before, after)) {
      changes.push({ name, before, after });
    }
  }

  return { changes, uncovered };
}
