/** Works out what a patch makes of each file, in memory. A later section sees the result of an earlier one. */
import { isUtf8 } from 'node:buffer';
import { lstatSync, readFileSync } from 'node:fs';
import { hashOf, statusOf } from '../../platform/files.ts';
import { requireChangeable, requireStillNotebook } from '../edit/change.ts';
import type { Edit } from '../edit/edits.ts';
import { inConventionsOf } from '../edit/overwrite.ts';
import { notebookPatcher } from '../edit/patch.ts';
import { type Encoding, encodingOf } from '../encoding.ts';
import { requireFile } from '../reading/existing.ts';
import { isNotebookPath, MAX_EDITABLE_BYTES, requireText } from '../reading/file-kind.ts';
import type { Target } from '../target.ts';
import { applyHunks } from './hunks.ts';
import { type FileSection, sideOf } from './parse.ts';

export interface Located extends FileSection {
  target: Target;
  /** The path as written, whose last part may be a symlink. */
  spelled: string;
  destination?: Target;
}

export interface Draft {
  target: Target;
  /** The bytes on disk. Absent, like `after`, where there is no file. */
  before?: Buffer;
  after?: Buffer;
  encoding?: Encoding;
  /** Nothing of `before` is carried over. */
  isReplaced?: boolean;
  /** The file whose text this one continues, after a move. */
  origin?: Draft;
  mode?: number;
  /** The hunks, as `patch_file` would have been given them. */
  edits: Edit[];
  notes: string[];
}

const PERMISSION_BITS = 0o777;

export function textIn({ encoding }: Draft, bytes: Buffer): Buffer {
  return encoding?.toUtf8(bytes) ?? bytes;
}

export function hashOnDisk({ path }: Target): string | undefined {
  const status = statusOf(path);

  return status && (status.isFile() && status.size <= MAX_EDITABLE_BYTES ? hashOf(readFileSync(path)) : '');
}

function readChangeable(target: Target): Buffer {
  requireChangeable(target);

  return readFileSync(target.path);
}

export class Drafts {
  private readonly byPath = new Map<string, Draft>();

  /** Those that differ from the disk, in the patch's order. */
  get changed(): Draft[] {
    return [...this.byPath.values()].filter(({ before, after }) =>
      before && after ? !before.equals(after) : before !== after,
    );
  }

  async apply(section: Located): Promise<void> {
    const { action, target, destination, spelled } = section;
    const draft = this.open(target);

    draft.encoding = (await encodingOf(section.encoding, target.name)) ?? draft.encoding;

    if (action === 'Add') {
      return add(draft, section);
    }

    if (!draft.after) {
      requireFile(target);

      throw new Error('An earlier part of the patch deletes or moves it.');
    }

    if (
      (action === 'Delete' || destination) &&
      lstatSync(spelled, { throwIfNoEntry: false })?.isSymbolicLink()
    ) {
      throw new Error('Its path is a symbolic link. Delete or move the link with execute_command.');
    }

    if (action === 'Delete') {
      draft.after = undefined;
    } else if (section.hunks.length > 0) {
      await update(draft, draft.after, section);
    }

    if (destination && destination.path !== target.path) {
      const { after, encoding, edits, origin = draft } = draft;
      const mode = draft.mode ?? statusOf(target.path)?.mode;

      Object.assign(this.open(destination), { after, encoding, edits, origin, isReplaced: true });
      this.open(destination).mode = mode && mode & PERMISSION_BITS;
      draft.after = undefined;
    }
  }

  private open(target: Target): Draft {
    let draft = this.byPath.get(target.path);

    if (!draft) {
      const before = statusOf(target.path) && readChangeable(target);

      draft = { target, before, after: before, edits: [], notes: [] };
      this.byPath.set(target.path, draft);
    }

    return draft;
  }
}

async function add(draft: Draft, { hunks }: FileSection): Promise<void> {
  const content = hunks.flatMap((hunk) => sideOf(hunk, '+').map((line) => `${line}\n`)).join('');
  const old = draft.before && textIn(draft, draft.before);

  if (old) {
    requireText(draft.target.name, old);
  }

  if (old && !isUtf8(old)) {
    throw new Error(
      'It is not UTF-8, and rewriting it would change its encoding. Put a line such as "*** Encoding: euc-kr" below its header.',
    );
  }

  const text = Buffer.from(old ? inConventionsOf(old.toString(), content) : content);

  await requireStillNotebook(draft.target, old, text);
  draft.after = draft.encoding?.fromUtf8(text, !old) ?? text;
  draft.isReplaced = true;
  draft.origin = undefined;
}

async function update(draft: Draft, bytes: Buffer, { hunks, encoding: label }: FileSection): Promise<void> {
  const { target, encoding } = draft;
  const old = textIn(draft, bytes);
  const edits = hunks.map((hunk) => ({
    oldText: sideOf(hunk, '-').join('\n'),
    newText: sideOf(hunk, '+').join('\n'),
  }));

  requireText(target.name, old);

  // Some encodings have two spellings of one character, and only one of them is ever written.
  if (encoding && !encoding.fromUtf8(old).equals(bytes)) {
    throw new Error('Writing it in that encoding would change other bytes. Name its encoding more exactly.');
  }

  const { text, notes } =
    label === undefined && isNotebookPath(target.path)
      ? { ...(await notebookPatcher())(old, edits), notes: [] }
      : applyHunks(old, hunks);

  await requireStillNotebook(target, old, text);
  draft.after = encoding?.fromUtf8(text) ?? text;
  draft.edits.push(...edits);
  draft.notes.push(...notes);
}
