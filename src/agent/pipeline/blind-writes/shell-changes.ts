/** What a command line would do to the text of files, as far as the line shows it. */

import { isUtf8 } from 'node:buffer';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { analyse } from '../../../permissions/shell/analysis/analyse.ts';
import { tryOr } from '../../../platform/fallback.ts';
import { hashOf } from '../../../platform/files.ts';
import { displayPath, isFile } from '../../../platform/paths.ts';
import type { Workspace } from '../../../workspace/workspace.ts';
import type { TextChange } from '../../tool.ts';
import { shellWrites } from './shell-writes.ts';

/** Far more than a model can have seen, so the start of a larger file is enough to judge by. */
const MAX_BYTES = 16 * 1024 * 1024;

function readStart(path: string): Buffer {
  const descriptor = openSync(path, 'r');

  try {
    const bytes = Buffer.alloc(Math.min(fstatSync(descriptor).size, MAX_BYTES));

    return bytes.subarray(0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}

/** The bytes of a regular file. */
function bytesAt(path: string): Buffer | undefined {
  return isFile(path) ? tryOr(() => readStart(path), undefined) : undefined;
}

/** One change for each file, from its text now to its text after the last write on the line. */
export function shellChanges(workspace: Workspace, command: string, cwd: string): TextChange[] {
  const changes = new Map<string, TextChange>();

  for (const { path, text, appends, isEchoed, isSetAside } of shellWrites(command, {
    cwd,
    home: workspace.home,
  })) {
    const change = changes.get(path) ?? unchanged(workspace, path, bytesAt(path));

    change.after = appends ? change.after + text : text;

    if (!appends && !isSetAside) {
      change.replaces = isEchoed ? 'by-echo' : 'whole';
    }

    changes.set(path, change);
  }

  return [...changes.values()];
}

function unchanged(workspace: Workspace, path: string, bytes: Buffer | undefined): TextChange {
  const before = bytes?.toString();

  return {
    path,
    name: displayPath(workspace, path),
    before,
    after: before ?? '',
    hash: bytes && hashOf(bytes),
    isMisread: bytes && !isUtf8(bytes),
  };
}

/** The present text of each file that a command writes. Undefined if it acts on something that cannot be named. */
export function textsWrittenBy(
  workspace: Workspace,
  { command, cwd }: { command: string; cwd: string },
): (string | undefined)[] | undefined {
  const { parts, changesNothing } = analyse(command, cwd, workspace);
  const written = parts.filter((part) => part.kind === 'file').filter(({ access }) => access === 'write');

  if (!changesNothing && written.length === 0) {
    return undefined;
  }

  return written.map(({ path }) => (path ? bytesAt(path)?.toString() : undefined));
}
