/** Hands the changes that a checkpoint holds to the rules. */
import { setImmediate as breathe } from 'node:timers/promises';
import type { Say } from '../../i18n/language.ts';
import type { Weakening } from '../../protocol/receipt.ts';
import { type Change, layersOf } from '../../workspace/checkpoints/entries.ts';
import { readable } from '../../workspace/checkpoints/names.ts';
import { type ChangedFile, findWeakenings } from './find.ts';

/** Where someone else's edit came between two of the turn's, each of the two is judged, and that edit is not. */
export function weakenedBy(
  changes: readonly Change[],
  readBlob: (blob: string) => Promise<Buffer>,
  say: Say,
): Promise<Weakening[]> {
  const files = layersOf(changes)
    .flat()
    .filter(({ before, after, isIgnored }) => !isIgnored && before?.blob !== after?.blob)
    .map(
      (change): ChangedFile => ({
        path: readable(change.name),
        async read(side): Promise<string | undefined> {
          const entry = change[side];

          // A turn may change thousands of files, and the screen must not freeze meanwhile.
          await breathe();

          return entry?.kind === 'file' ? (await readBlob(entry.blob)).toString() : undefined;
        },
      }),
    );

  return findWeakenings(files, say);
}
