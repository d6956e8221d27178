/** Takes one change back out of a file that has been changed again since. */
import { writeFileSync } from 'node:fs';
import type { Entry } from './entries.ts';
import type { Name } from './names.ts';
import { saveBlob, withBytes } from './objects.ts';
import type { Store } from './store.ts';

/** `merge-file` exits with the number of conflicts, or with this for binary files. */
const REFUSED = 255;

const CLASH = /^<{7} now\r?\n[\s\S]*?^>{7} restored\r?$/gm;

export interface Clash {
  reason: string;
  /** The lines on which the two sides differ, between conflict markers. */
  excerpt?: string;
}

/** The value that both changes lead to, or undefined when they disagree. */
function settle<Value>(now: Value, base: Value, wanted: Value): Value | undefined {
  return now === base || now === wanted ? wanted : base === wanted ? now : undefined;
}

async function mergeLines(store: Store, name: Name, blobs: string[]): Promise<string | Clash> {
  const paths: string[] = [];
  const versions: Buffer[] = [];

  for await (const [, bytes] of withBytes(store, blobs, (blob) => blob)) {
    const path = store.scratchPath();

    writeFileSync(path, bytes);
    paths.push(path);
    versions.push(bytes);
  }

  const labels = ['-L', 'now', '-L', 'base', '-L', 'restored'];
  const { output, code } = await store.run(['merge-file', '-p', ...labels, ...paths], {
    highestCode: REFUSED,
  });

  if (code === REFUSED) {
    return { reason: 'a binary file that was changed since' };
  }

  const merged = code === 0 ? output : (await import('./close-edits.ts')).mergeCloseEdits(versions);

  return merged
    ? saveBlob(store, name, merged)
    : { reason: 'the same lines were changed since', excerpt: output.toString().match(CLASH)?.join('\n') };
}

/** Applies the step from `base` to `wanted` to what is there `now`. */
export async function merge(
  store: Store,
  name: Name,
  now: Entry | null,
  base: Entry | null,
  wanted: Entry | null,
): Promise<{ entry: Entry } | Clash> {
  if (now?.kind === 'directory' && base?.kind !== 'directory' && wanted?.kind === 'directory') {
    return { entry: now };
  }

  if (!now || !base) {
    return { reason: now ? 'made again since' : 'deleted since' };
  }

  if (now.kind !== base.kind || base.kind !== wanted?.kind) {
    return { reason: 'changed since' };
  }

  const mode = settle(now.mode, base.mode, wanted.mode);
  const blob =
    settle(now.blob, base.blob, wanted.blob) ??
    (now.kind === 'file'
      ? await mergeLines(store, name, [now.blob, base.blob, wanted.blob])
      : { reason: 'points somewhere else now' });

  if (typeof blob !== 'string') {
    return blob;
  }

  return mode === undefined ? { reason: 'its mode was changed since' } : { entry: { ...now, blob, mode } };
}
