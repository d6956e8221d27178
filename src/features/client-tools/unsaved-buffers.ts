/** Tools work on the disk, while an editor may hold a newer text of a file that the user has not saved. */
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ToolOutput } from '../../agent/tool.ts';
import type { Turn, WatchedCall } from '../../agent/turn.ts';
import { cutAt } from '../../platform/cut.ts';
import { hashOf, statusOf } from '../../platform/files.ts';
import { displayPath } from '../../platform/paths.ts';
import type { ReadBuffer } from '../../protocol/client/options.ts';

const MAX_FILE_BYTES = 2 * 1024 * 1024;
const MAX_DIFF_CHARACTERS = 20_000;
const DIFF_TIME_LIMIT_MS = 1000;
/** An editor takes a moment to reload a file that a command has just changed. */
const RELOAD_MS = 300;

/** Editors drop a BOM, and many report their own line ends, with or without a last one. */
function comparable(text: string): string {
  return `${text
    .replace(/^\ufeff/, '')
    .replaceAll('\r\n', '\n')
    .replace(/\n$/, '')}\n`;
}

/** Undefined for what an editor would not hold as the same text. */
function textOnDisk(path: string): string | undefined {
  try {
    const status = statusOf(path);
    const bytes = status?.isFile() && status.size <= MAX_FILE_BYTES ? readFileSync(path) : undefined;

    return bytes && !bytes.includes(0)
      ? comparable(new TextDecoder('utf-8', { fatal: true }).decode(bytes))
      : undefined;
  } catch {
    return undefined;
  }
}

function pathsOf({ prepared }: WatchedCall, kind: 'read' | 'write'): string[] {
  return prepared.effects.flatMap((effect) => (effect.kind === kind ? effect.path : []));
}

export class UnsavedBuffers {
  /** Each text that a file was seen to have on disk. A buffer with one of them is behind, not edited. */
  private readonly saved = new Set<string>();

  constructor(private readonly readBuffer: ReadBuffer) {}

  /** A write under unsaved edits would leave the user to choose which of the two to lose. */
  async refuseWrite(turn: Turn, call: WatchedCall): Promise<void> {
    for (const path of pathsOf(call, 'write')) {
      if (await this.editsOf(path, turn.signal)) {
        throw new Error(
          `Not run: the editor's text of ${displayPath(turn.workspace, path)} differs from the disk's, so the user has unsaved changes in it. Do not change it by another route. Ask them to save or reload it, then read it again.`,
        );
      }
    }
  }

  /** Adds the unsaved edits to what a read of the file gave. */
  async addEdits(turn: Turn, call: WatchedCall, output: ToolOutput): Promise<ToolOutput> {
    const [path] = output.isError ? [] : pathsOf(call, 'read');
    const edits = path === undefined ? undefined : await this.editsOf(path, turn.signal);

    if (!edits) {
      return output;
    }

    const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
    const options = { headerOptions: FILE_HEADERS_ONLY, timeout: DIFF_TIME_LIMIT_MS };
    const diff = createTwoFilesPatch(
      'disk',
      'editor',
      edits.disk,
      edits.buffer,
      undefined,
      undefined,
      options,
    );
    const shown =
      diff && diff.length <= MAX_DIFF_CHARACTERS
        ? diff
        : `${cutAt(diff ?? '', MAX_DIFF_CHARACTERS)}\n[The changes are too many to show whole.]`;

    return {
      ...output,
      text: `${output.text}\n\n[That is from the disk. The user has unsaved changes in the editor, and must save them before you can change the file.]\n${shown}`,
    };
  }

  private async editsOf(
    path: string,
    signal: AbortSignal,
  ): Promise<{ disk: string; buffer: string } | undefined> {
    const versionOf = (text: string): string => `${path} ${hashOf(Buffer.from(text))}`;

    const compare = async (): Promise<{ disk: string; buffer: string } | undefined> => {
      const disk = textOnDisk(path);
      const given = disk === undefined ? undefined : await this.readBuffer(path, signal);

      if (disk === undefined || given === undefined) {
        return undefined;
      }

      const buffer = comparable(given);

      this.saved.add(versionOf(disk));

      return this.saved.has(versionOf(buffer)) ? undefined : { disk, buffer };
    };

    return (await compare()) && sleep(RELOAD_MS).then(compare);
  }
}
