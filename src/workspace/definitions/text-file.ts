/** Reads the files whose text goes to a model without any tool call, and so without any approval. */
import { readFileSync, realpathSync } from 'node:fs';
import { relative, sep } from 'node:path';
import { statusOf } from '../../platform/files.ts';
import { isWithin } from '../../platform/paths.ts';
import type { Workspace } from '../workspace.ts';
import { foldersDownTo } from './repository.ts';

const MAX_FILE_BYTES = 1024 * 1024;
const NOT_TEXT = 'it is not UTF-8 text; save it as UTF-8';

export interface TextFile {
  realPath: string;
  bytes: Buffer;
  /** Without a BOM, and with LF line ends. */
  text: string;
}

/** A cloned repository chooses where its links lead, so they must not lead to the user's secrets. */
export function requireProjectFile({ root, protectedPaths }: Workspace, realPath: string): void {
  const [repository] = foldersDownTo(root);

  if (!isWithin(repository, realPath)) {
    throw new Error('it is a link that leads out of the repository');
  }

  if (
    protectedPaths.covers(realPath) ||
    relative(repository, realPath).toLowerCase().split(sep).includes('.git')
  ) {
    throw new Error('it is, or leads to, a protected path');
  }
}

function decode(bytes: Buffer): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error(NOT_TEXT);
  }
}

/**
 * Undefined when there is no file. `project` is the workspace that the file came with; the user's own files have
 * none, and may lead anywhere. An error's message is a clause about the file.
 */
export function readTextFile(path: string, project?: Workspace): TextFile | undefined {
  const status = statusOf(path);

  if (!status) {
    return undefined;
  }

  const realPath = realpathSync.native(path);

  if (project) {
    requireProjectFile(project, realPath);
  }

  if (!status.isFile() || status.size > MAX_FILE_BYTES) {
    throw new Error('it is not a regular file of at most 1 MB');
  }

  const bytes = readFileSync(realPath);

  if (bytes.includes(0)) {
    throw new Error(NOT_TEXT);
  }

  return { realPath, bytes, text: decode(bytes).replace(/\r\n?/g, '\n') };
}
