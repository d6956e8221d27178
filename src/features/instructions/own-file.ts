/** `BANANA.md` as something to change. */
import { isReadOnly, replaceFile, statusOf } from '../../platform/files.ts';
import { resolvePath } from '../../platform/paths.ts';
import { readTextFile, requireProjectFile } from '../../workspace/definitions/text-file.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { OWN_FILE, pathOfFile } from './places.ts';

const BOM = '\ufeff';

export interface OwnFile {
  realPath: string;
  /** With its own line ends. Empty when there is no file yet. */
  text: string;
  /** Keeps a BOM. Refuses when the file is no longer as it was read. */
  write(text: string): void;
}

/** An error's message is a clause about the file. */
export function openOwnFile(workspace: Workspace): OwnFile {
  const path = pathOfFile(workspace.root, OWN_FILE);
  const realPath = resolvePath(workspace, path);
  const readWhole = (): string => readTextFile(path, workspace)?.bytes.toString() ?? '';

  // A link that leads nowhere yet would be followed by the write.
  requireProjectFile(workspace, realPath);

  const whole = readWhole();
  const mark = whole.startsWith(BOM) ? BOM : '';

  function write(text: string): void {
    const status = statusOf(realPath);

    if (readWhole() !== whole || resolvePath(workspace, path) !== realPath) {
      throw new Error('it was changed in the meantime');
    }

    if (status && isReadOnly(realPath, status)) {
      throw new Error('it is read-only');
    }

    replaceFile(realPath, Buffer.from(mark + text));
  }

  return { realPath, text: whole.slice(mark.length), write };
}
