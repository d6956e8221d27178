/** Changes several files as one: when a step fails, those before it are taken back. */
import { chmodSync, readFileSync, rmdirSync, unlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { tryOr } from '../../platform/fallback.ts';
import { moveFile, replaceFile } from '../../platform/files.ts';
import { ancestorsOf, isPresent } from '../../platform/paths.ts';
import { temporaryName } from '../../platform/temporary-files.ts';
import { messageOf } from '../../protocol/errors.ts';

export interface Write {
  path: string;
  name: string;
  /** Absent to delete the file. */
  bytes?: Buffer;
  /** Of the file that this one was moved from. */
  mode?: number;
}

interface Step {
  name: string;
  undo(): void;
  finish?(): void;
}

function carryOut({ path, name, bytes, mode }: Write, done: Step[]): void {
  if (!bytes) {
    const aside = join(dirname(path), temporaryName());

    moveFile(path, aside);
    done.push({ name, undo: () => moveFile(aside, path), finish: () => unlinkSync(aside) });

    return;
  }

  const before = isPresent(path) ? readFileSync(path) : undefined;

  for (const folder of ancestorsOf(path)
    .filter((each) => !isPresent(each))
    .reverse()) {
    done.push({ name, undo: () => tryOr(() => rmdirSync(folder), undefined) });
  }

  replaceFile(path, bytes, mode);
  done.push({ name, undo: () => (before ? replaceFile(path, before) : unlinkSync(path)) });

  if (mode !== undefined) {
    chmodSync(path, mode);
  }
}

/** Deletions come last, so that a crash in a move leaves two copies and never none. */
export function commitAll(writes: readonly Write[]): void {
  const done: Step[] = [];

  for (const write of writes.toSorted((first, second) => Number(!first.bytes) - Number(!second.bytes))) {
    try {
      carryOut(write, done);
    } catch (error) {
      const stuck = done.reverse().filter(({ undo }) => tryOr(() => Boolean(undo()), true));
      const state =
        stuck.length > 0
          ? `These could not be put back, and stay changed: ${stuck.map(({ name }) => name).join(', ')}.`
          : 'Every file is as it was.';

      throw new Error(
        `Could not write ${write.name}: ${messageOf(error)}. ${state} Fix that, or tell the user.`,
      );
    }
  }

  for (const step of done) {
    step.finish?.();
  }
}
