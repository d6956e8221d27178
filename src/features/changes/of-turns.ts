/** The changes of a chat's turns, from its checkpoints. */
import { readCheckpoints, STILL_RUNNING } from '../../engine/chat-checkpoints.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { openStore, titleOf } from '../../engine/checkpoints.ts';
import { typedTextOf } from '../../protocol/messages.ts';
import { type Change, type Entry, isSame, layersOf } from '../../workspace/checkpoints/entries.ts';
import { joinChanges } from '../../workspace/checkpoints/joining.ts';
import { merge } from '../../workspace/checkpoints/merge.ts';
import { type Name, nameFromGit } from '../../workspace/checkpoints/names.ts';
import { withBytes } from '../../workspace/checkpoints/objects.ts';
import { diffs } from '../../workspace/checkpoints/patch.ts';
import type { TurnRecord } from '../../workspace/checkpoints/records.ts';
import { withStore } from '../../workspace/checkpoints/restoring.ts';
import type { Store } from '../../workspace/checkpoints/store.ts';
import { MAX_PATCH_BYTES, patchTooLarge } from '../../workspace/staging.ts';
import type { Comparison, Step } from './comparison.ts';
import { DIFF_FORMAT, type FileDiff, parseDiffs } from './file-diffs.ts';

/** A message such as "do it" needs those before it. */
const EARLIER_MESSAGES = 3;

async function readBlobs(store: Store, blobs: string[]): Promise<Map<string, Buffer>> {
  const read = new Map<string, Buffer>();

  for await (const [blob, bytes] of withBytes(store, [...new Set(blobs)], String)) {
    read.set(blob, bytes);
  }

  return read;
}

/** Both sides take each later revert, where it fits. So a revert is no change itself, and what it took back is gone. */
async function afterRevert(store: Store, change: Change, revert: Change): Promise<Change> {
  async function apply(side: Entry | null): Promise<Entry | null> {
    const result = isSame(side, revert.before)
      ? { entry: revert.after }
      : await merge(store, change.name, side, revert.before, revert.after);

    return 'entry' in result ? result.entry : side;
  }

  return { ...change, before: await apply(change.before), after: await apply(change.after) };
}

/** Call it under the store's lock. */
async function netChanges(store: Store, records: readonly TurnRecord[]): Promise<Change[]> {
  let changes: Change[] = [];

  for (const record of records) {
    if (!record.isRevert) {
      changes.push(...record.changes);
      continue;
    }

    const joined = new Map((await joinChanges(store, changes)).map((change) => [change.name, change]));

    for (const revert of layersOf(record.changes).reverse().flat()) {
      const change = joined.get(revert.name);

      if (change) {
        joined.set(change.name, await afterRevert(store, change, revert));
      }
    }

    changes = [...joined.values()];
  }

  return joinChanges(store, changes);
}

async function diffsOf(store: Store, changes: readonly Change[]): Promise<FileDiff[]> {
  const all = layersOf(changes).flat();
  const ignored = new Set(all.filter(({ isIgnored }) => isIgnored).map(({ name }) => name));
  const modes = {
    before: new Map(all.map(({ name, before }) => [`${before?.blob}${name}`, before?.mode])),
    after: new Map(all.map(({ name, after }) => [`${after?.blob}${name}`, after?.mode])),
  };
  let files: FileDiff[] = [];

  for await (const { up, output } of diffs(store, changes, DIFF_FORMAT, MAX_PATCH_BYTES)) {
    if (output.length > MAX_PATCH_BYTES) {
      throw patchTooLarge();
    }

    files = files.concat(
      parseDiffs(output, {
        nameOf: (path) => nameFromGit(up + path),
        isProtected: (name) => store.isProtected(name),
      }),
    );
  }

  return files.map(({ before, after, ...file }) => ({
    ...file,
    before: before && { ...before, mode: modes.before.get(before.blob + before.name) },
    after: after && { ...after, mode: modes.after.get(after.blob + after.name) },
    isIgnored: ignored.has(file.name),
  }));
}

/** What each of the chat's turns made of a file, whatever the target is. */
export async function turnSteps(session: ChatContext): Promise<Comparison['stepsOf']> {
  const store = await openStore(session.configuration);
  const checkpoints = await readCheckpoints(store, session.chat);

  return async (name: Name): Promise<Step[]> => {
    const found = checkpoints.flatMap(({ turn, record }) => {
      if (!record || record.undone || record.isRevert) {
        return [];
      }

      const prompt = session.chat.history.prompts[turn - 1];
      const typed = prompt ? typedTextOf(prompt) : '';
      // A turn that a job began has no message of its own.
      const origin = titleOf(typed) === record.title ? typed : record.title;

      return layersOf(record.changes.filter((change) => change.name === name))
        .flat()
        .map(({ before, after }) => ({ origin, before: before?.blob ?? '', after: after?.blob ?? '' }));
    });
    const blobs = await readBlobs(
      store,
      found.flatMap(({ before, after }) => [before, after]).filter(Boolean),
    );
    const bytesOf = (blob: string): Buffer => blobs.get(blob) ?? Buffer.alloc(0);

    return found.map(({ origin, before, after }) => ({
      origin,
      before: bytesOf(before),
      after: bytesOf(after),
    }));
  };
}

/** `turn` is the latest turn that changed files and is not undone. */
export async function compareTurns(session: ChatContext, scope: 'turn' | 'chat'): Promise<Comparison> {
  const { configuration, chat } = session;
  const { say } = configuration;
  const store = await openStore(configuration);
  const standing = (await readCheckpoints(store, chat)).filter(
    ({ record }) => !record?.undone && record?.changes.length !== 0,
  );
  const latest = standing.findLastIndex(({ record }) => !record?.isRevert);
  const wanted = latest < 0 ? [] : standing.slice(scope === 'turn' ? latest : 0);
  const records = wanted.flatMap(({ record }) => record ?? []);
  const turns = records.filter(({ isRevert }) => !isRevert);
  const gaps = wanted
    .filter(({ record }) => !record)
    .map(({ turn, isRunning }) =>
      isRunning ? `Turn ${turn} ${STILL_RUNNING}` : say('Turns whose checkpoints are gone are left out.'),
    );
  // What a merge made belongs to no turn, so the store may let go of it at any time.
  const { files, made } =
    records.length === 0
      ? { files: [], made: new Map<string, Buffer>() }
      : await withStore(store, async () => {
          const changes = await netChanges(store, records);
          const kept = new Set(blobsOf(records.flatMap((record) => record.changes)));
          const merged = blobsOf(changes).filter((blob) => !kept.has(blob));

          return { files: await diffsOf(store, changes), made: await readBlobs(store, merged) };
        });
  const messages = chat.history.prompts.slice(0, standing[latest]?.turn).map(typedTextOf).reverse();

  return {
    title: say(
      'Changed by {0}',
      turns.length === 1 ? `"${turns[0]?.title}"` : say('{0} turns', turns.length),
    ),
    files,
    gaps: [...new Set(gaps)],
    intents: scope === 'turn' ? messages.slice(0, 1 + EARLIER_MESSAGES) : messages,
    isOfChat: true,
    read: async (blob) => made.get(blob) ?? Buffer.concat([...(await readBlobs(store, [blob])).values()]),
    stepsOf: await turnSteps(session),
    close: async (): Promise<void> => {},
  };
}

function blobsOf(changes: readonly Change[]): string[] {
  return layersOf(changes)
    .flat()
    .flatMap(({ before, after }) => [before?.blob || [], after?.blob || []].flat());
}
