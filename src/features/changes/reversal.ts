/** Works out the change whose reversal reverts one piece. It saves blobs, so it runs under the store's lock. */
import type { Say } from '../../i18n/language.ts';
import { BananaError } from '../../protocol/errors.ts';
import { type Change, capture, type Entry, stateAt } from '../../workspace/checkpoints/entries.ts';
import { type Name, readable } from '../../workspace/checkpoints/names.ts';
import { saveBlob, withBytes } from '../../workspace/checkpoints/objects.ts';
import type { Store } from '../../workspace/checkpoints/store.ts';
import type { Comparison, Conversion } from './comparison.ts';
import { EXECUTABLE_MODE, LINK_MODE, type LineHunk, SUBMODULE_MODE, type Version } from './file-diffs.ts';

const NEW_FILE_MODE = 0o644;

export function refusal(say: Say, name: Name, cause: string): BananaError {
  return new BananaError('invalid_input', say('Nothing was changed. {0}: {1}.', readable(name), cause));
}

function linesOf(bytes: Buffer): string[] {
  return bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** `after` with the lines of `before` in the place of these hunks, which are in order. */
function withoutHunks(before: Buffer, after: Buffer, hunks: readonly LineHunk[]): Buffer {
  const [old, now] = [linesOf(before), linesOf(after)];
  const parts: string[][] = [];
  let position = 0;

  for (const { oldOffset, newOffset, lines } of hunks) {
    const length = (sign: string): number =>
      lines.filter((line) => line[0] === ' ' || line[0] === sign).length;

    parts.push(now.slice(position, newOffset), old.slice(oldOffset, oldOffset + length('-')));
    position = newOffset + length('+');
  }

  return Buffer.from([...parts, now.slice(position)].flat().join(''), 'latin1');
}

/** Git knows only whether a file is executable. The rest of the mode stays as it is. */
function modeOf({ gitMode, mode }: Version, present: number): number {
  const isExecutable = gitMode === EXECUTABLE_MODE;

  if (mode !== undefined || isExecutable === Boolean(present & 0o100)) {
    return mode ?? present;
  }

  return isExecutable ? present | ((present & 0o444) >> 2) : present & ~0o111;
}

/** One working file, and the versions that it may be given. */
export class Reversal {
  private constructor(
    private readonly store: Store,
    private readonly comparison: Comparison,
    private readonly name: Name,
    private readonly present: { entry: Entry; text: string } | undefined,
    private readonly conversion: Conversion | undefined,
    private readonly say: Say,
  ) {}

  static async of(store: Store, comparison: Comparison, name: Name, say: Say): Promise<Reversal> {
    const state = capture(store, name);
    const entries = state && state !== 'opaque' && state.kind !== 'directory' ? [state] : [];
    let present: { entry: Entry; text: string } | undefined;

    for await (const [entry, bytes] of withBytes(store, entries, ({ blob }) => blob)) {
      present = { entry, text: bytes.toString('latin1') };
    }

    return new Reversal(store, comparison, name, present, await comparison.conversionOf?.(name), say);
  }

  /** Moves the file as it is now, with any later edits. */
  rename(oldName: Name): Change[] {
    const { store, name, present, say } = this;

    if (!present) {
      throw refusal(say, name, say('it is gone, too large or no longer a file'));
    }

    if (stateAt(store, oldName) !== null) {
      throw refusal(say, oldName, say('something else has that name now'));
    }

    return [
      { name, before: null, after: present.entry },
      { name: oldName, before: present.entry, after: null },
    ];
  }

  mode(before: Version): Change[] {
    const { name, present, say } = this;

    if (present?.entry.kind !== 'file') {
      throw refusal(say, name, say('it is gone, too large or no longer a file'));
    }

    const { entry } = present;

    return [
      { name, before: { ...entry, mode: modeOf({ ...before, mode: undefined }, entry.mode) }, after: entry },
    ];
  }

  /** From the file with `was` taken back to the file with `wanted` taken back, so that no merge is needed unless the user has edited it. */
  async lines(before: Version, after: Version, was: LineHunk[], wanted: LineHunk[]): Promise<Change[]> {
    const [old, now] = [await this.read(before), await this.read(after)];
    const [from, to] = await this.inPresentEndings(
      withoutHunks(old, now, was),
      withoutHunks(old, now, wanted),
      [before, after],
    );

    return [{ name: this.name, before: this.fileOf(to), after: this.fileOf(from) }];
  }

  async content(before: Version | undefined, after: Version | undefined): Promise<Change[]> {
    const { name, present, conversion } = this;
    const [old, now] = [await this.read(before), await this.read(after)];
    const [from, to] = await this.inPresentEndings(now, old, [before ?? [], after ?? []].flat());
    const isCheckedOut = before && !present && conversion && before.gitMode !== LINK_MODE;
    const restored = isCheckedOut ? await conversion.checkOut(before.blob) : to;
    // A change of mode is a piece of its own, and one that the user made since is theirs.
    const entryOf = (version: Version, bytes: Buffer): Entry =>
      version.gitMode === LINK_MODE
        ? { kind: 'link', blob: saveBlob(this.store, name, bytes), mode: 0 }
        : this.fileOf(bytes, modeOf(version, NEW_FILE_MODE));

    return [
      { name, before: before ? entryOf(before, restored) : null, after: after ? entryOf(after, from) : null },
    ];
  }

  private fileOf(bytes: Buffer, modeIfNew = NEW_FILE_MODE): Entry {
    const { store, name, present } = this;

    return {
      kind: 'file',
      blob: saveBlob(store, name, bytes),
      mode: present?.entry.kind === 'file' ? present.entry.mode : modeIfNew,
    };
  }

  private async read(version: Version | undefined): Promise<Buffer> {
    const { name, comparison, conversion, say, store } = this;

    if (version?.gitMode === SUBMODULE_MODE) {
      throw refusal(say, name, say('it is a submodule, so use git there'));
    }

    if (conversion?.obstacle) {
      throw refusal(
        say,
        name,
        say('git converts it by the attribute {0}, so use git restore', conversion.obstacle),
      );
    }

    const bytes = version ? await comparison.read(version.blob) : Buffer.alloc(0);

    if (bytes.length > store.limits.fileBytes) {
      throw refusal(say, name, say('it is over 20 MB, so the revert could not be undone'));
    }

    return bytes;
  }

  /**
   * Git, or the user's editor, may have given the working file CRLF where the version that it stands for has LF.
   * A file with no line break cannot show that, so there a checkout of `versions` decides.
   */
  private async inPresentEndings(from: Buffer, to: Buffer, versions: Version[]): Promise<[Buffer, Buffer]> {
    const { conversion, present } = this;
    const text = present?.text ?? '';
    const isAllCrlf = (lines: string): boolean => lines.includes('\r\n') && !/(?<!\r)\n|\0/.test(lines);
    const checkouts =
      conversion && !text.includes('\n')
        ? await Promise.all(versions.map(({ blob }) => conversion.checkOut(blob)))
        : undefined;
    const isConverted = checkouts
      ? isAllCrlf(checkouts.join(' '))
      : isAllCrlf(text) && from.includes('\n') && !from.includes('\r\n');
    const convert = (bytes: Buffer): Buffer =>
      isConverted ? Buffer.from(bytes.toString('latin1').replace(/\r?\n/g, '\r\n'), 'latin1') : bytes;

    return [convert(from), convert(to)];
  }
}
