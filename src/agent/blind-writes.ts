/** Decides whether a call would destroy text that the model does not know. */
import { standInWithin } from './concealment.ts';
import type { Turn } from './turn.ts';
import type { WatchedCall } from './watcher.ts';

/** Throws, in words for the model, if the call must not run. */
export async function refuseBlindWrite(_turn: Turn, { prepared }: WatchedCall): Promise<void> {
  const added = prepared.preview.diff?.split('\n').filter((line) => line.startsWith('+')) ?? [];
  const standIn = standInWithin(added.join('\n'));

  if (standIn) {
    throw new Error(`Not run: this would write "${standIn}" in place of a real key. Patch around that line.`);
  }
}
