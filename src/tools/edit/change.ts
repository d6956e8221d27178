/** The steps that every change to a file goes through: read, show, write. */
import { readFileSync } from 'node:fs';
import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk, structuredPatch } from 'diff';
import type { PreparedCall, TextChange } from '../../agent/tool.ts';
import { hashOf, isReadOnly, replaceFile, statusOf } from '../../platform/files.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import type { Encoding } from '../encoding.ts';
import { requireFile } from '../reading/existing.ts';
import {
  isNotebookPath,
  MAX_EDITABLE_BYTES,
  MAX_EDITABLE_MEGABYTES,
  requireText,
} from '../reading/file-kind.ts';
import type { Target } from '../target.ts';

const CONTEXT_LINES = 3;
const DIFF_TIMEOUT_MS = 500;

export interface Editable {
  /** The file's bytes, turned into UTF-8 if an encoding was named. */
  text: Buffer;
  /** Of the bytes on disk. */
  hash: string;
}

/** Throws for a file that may not be changed. */
export function requireChangeable(target: Target): void {
  const status = requireFile(target);

  if (status.size > MAX_EDITABLE_BYTES) {
    throw new Error(`${target.name} is over ${MAX_EDITABLE_MEGABYTES} MB. Change it with execute_command.`);
  }

  if (isReadOnly(target.path, status)) {
    throw new Error(
      `${target.name} is read-only. If it is meant to change, ask the user or use chmod first.`,
    );
  }
}

export function readForChange(target: Target, encoding: Encoding | undefined): Editable {
  requireChangeable(target);

  const bytes = readFileSync(target.path);
  const text = encoding?.toUtf8(bytes) ?? bytes;

  requireText(target.name, text);

  return { text, hash: hashOf(bytes) };
}

/** The model is shown a notebook as cells, and may take those for its text. */
export async function requireStillNotebook(
  target: Target,
  before: Buffer | undefined,
  after: Buffer,
): Promise<void> {
  if (!before || !isNotebookPath(target.path)) {
    return;
  }

  const { parseNotebook } = await import('../notebook-cells.ts');

  if (parseNotebook(before.toString()) && !parseNotebook(after.toString())) {
    throw new Error(
      `${target.name} would no longer be a notebook's JSON, so nothing was written. Patch its cells' sources as read_file shows them.`,
    );
  }
}

export function declareChange(
  { path, name }: Target,
  file: Editable | undefined,
  text: Buffer,
  more?: Partial<TextChange>,
): Omit<PreparedCall, 'run'> {
  const before = file?.text.toString();
  const after = text.toString();

  return {
    effects: [{ kind: 'write', path }],
    preview: { subject: name, diff: unifiedDiff(name, before, after) },
    changes: [{ path, name, before, after, hash: file?.hash, ...more }],
  };
}

/** An error may quote the file. That of a protected one is therefore heard only once the call is approved. */
export function holdingBackErrors(
  { protectedPaths }: Workspace,
  { path, name }: Target,
  preparing: Promise<PreparedCall>,
): Promise<PreparedCall> {
  return preparing.catch((error): PreparedCall => {
    if (!protectedPaths.covers(path)) {
      throw error;
    }

    return {
      effects: [{ kind: 'write', path }],
      preview: { subject: name },
      run: () => Promise.reject(error),
    };
  });
}

/** Writes the file, and returns a note if there is something that the model should know about that. */
export function commitChange({ path, name }: Target, bytes: Buffer): string | undefined {
  const hasOtherNames = (statusOf(path)?.nlink ?? 1) > 1;

  try {
    replaceFile(path, bytes);
  } catch (error) {
    throw new Error(
      `Could not write ${name}, which is as it was: ${messageOf(error)}. Fix that, or tell the user.`,
    );
  }

  return hasOtherNames ? 'The file had other hard links, which keep the old content.' : undefined;
}

export function unifiedDiff(name: string, before: string | undefined, after: string): string {
  const oldFileName = before === undefined ? '/dev/null' : name;
  const options = { context: CONTEXT_LINES, timeout: DIFF_TIMEOUT_MS };
  const patch = structuredPatch(oldFileName, name, before ?? '', after, undefined, undefined, options);
  const headers = { oldFileName, newFileName: name, oldHeader: undefined, newHeader: undefined };

  return formatPatch(patch ?? { ...headers, hunks: [wholeFileHunk(before ?? '', after)] }, FILE_HEADERS_ONLY);
}

/** A true diff, though not the shortest, for a rewrite too large to compare in time. */
function wholeFileHunk(before: string, after: string): StructuredPatchHunk {
  const side = (text: string, sign: string): { count: number; lines: string[] } => {
    const lines = text.split('\n').map((line) => sign + line);

    return lines.at(-1) === sign
      ? { count: lines.length - 1, lines: lines.slice(0, -1) }
      : { count: lines.length, lines: [...lines, '\\ No newline at end of file'] };
  };
  const removed = side(before, '-');
  const added = side(after, '+');

  return {
    oldStart: 1,
    oldLines: removed.count,
    newStart: 1,
    newLines: added.count,
    lines: [...removed.lines, ...added.lines],
  };
}
