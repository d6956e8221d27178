/** The files that a generation writes. */
import { extname } from 'node:path';
import { isReadOnly, statusOf } from '../../platform/files.ts';
import { commitChange } from '../../tools/edit/change.ts';
import { type Target, targetOf } from '../../tools/target.ts';
import type { Workspace } from '../../workspace/workspace.ts';

const IMAGE_EXTENSION = /^\.(png|jpe?g|webp)$/i;

export interface Output extends Target {
  overwrites: boolean;
  /** Throws if the file is no longer the one that was approved. */
  confirmUnchanged(): void;
  save(bytes: Buffer): void;
}

function versionOf(path: string): string | undefined {
  const status = statusOf(path);

  return status && `${status.ino} ${status.size} ${status.mtimeMs}`;
}

function outputAt(target: Target): Output {
  const { path, name } = target;
  const status = statusOf(path);
  const approved = versionOf(path);

  if (status && (!status.isFile() || isReadOnly(path, status))) {
    throw new Error(`${name} is read-only, or not a file. Choose another outputPath.`);
  }

  return {
    ...target,
    overwrites: status !== undefined,
    save: (bytes) => void commitChange(target, bytes),

    confirmUnchanged(): void {
      target.confirmUnmoved();

      if (versionOf(path) !== approved) {
        throw new Error(`${name} changed in the meantime, so nothing was saved. Choose another outputPath.`);
      }
    },
  };
}

export function outputsFor(workspace: Workspace, outputPath: string, count: number): Output[] {
  const written = extname(outputPath);
  const stem = outputPath.slice(0, outputPath.length - written.length);
  const extension = written || '.png';

  if (outputPath.endsWith('/') || !IMAGE_EXTENSION.test(extension)) {
    throw new Error('Not run: outputPath must name an image file, such as assets/logo.png.');
  }

  return Array.from({ length: count }, (_, index) =>
    outputAt(targetOf(workspace, count === 1 ? stem + extension : `${stem}-${index + 1}${extension}`)),
  );
}
