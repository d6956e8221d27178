/** Continues a chat of Banana Code's in a log of our own, under the same id. */

import { rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { plural } from '../../../i18n/plural.ts';
import { renameIntoPlace } from '../../../platform/files.ts';
import { LOG_VERSION, type LogEntry } from '../../../protocol/log.ts';
import type { ChatFile } from '../../log/files.ts';
import { encodeEntry, readEntries } from '../../log/log-file.ts';
import { readBananaCodeChat } from './chat-file.ts';

export interface Import {
  notices: string[];
  /** Removes a log that nothing was added to, so that Banana Code's file still counts. */
  discardIfUnused(): void;
}

/** The log appears whole or not at all, since from then on it hides the original. Call it under the claim. */
export function importChat({ id, path }: ChatFile, logPath: string): Import {
  const { title, updatedAt, messages, skipped, isScanned } = readBananaCodeChat(path);
  const entries: LogEntry[] = [
    { type: 'header', version: LOG_VERSION, id },
    ...(title ? [{ type: 'title' as const, title }] : []),
    ...messages.map((message) => ({ type: 'message' as const, message })),
    ...(isScanned ? [{ type: 'memory_scan' as const, at: updatedAt, messages: messages.length }] : []),
  ];
  const text = entries.map((entry) => encodeEntry(entry, updatedAt)).join('');
  const temporary = `${logPath}.tmp`;

  renameIntoPlace(temporary, logPath, () => {
    writeFileSync(temporary, text, { mode: 0o600, flush: true });
    utimesSync(temporary, new Date(), new Date(updatedAt));
  });

  const { size } = statSync(logPath);
  const leftOut = `Left out of ${path}: ${plural(skipped, 'message')} of no known shape, or answering no call.`;

  return {
    notices: skipped > 0 ? [leftOut] : [],
    discardIfUnused(): void {
      if (statSync(logPath, { throwIfNoEntry: false })?.size === size) {
        rmSync(logPath, { force: true });
      }
    },
  };
}

/** Returns what to tell the user, if Banana Code has gone on with a chat since our log took its place. */
export function laterAdditions(path: string, logPath: string): string[] {
  try {
    const importedAt = readEntries(logPath)[0]?.at ?? '';

    return readBananaCodeChat(path).updatedAt > importedAt
      ? [
          `Banana Code has since gone on with this chat in ${path}. To open that, copy the file under another name.`,
        ]
      : [];
  } catch {
    // The log is whole without it.
    return [];
  }
}
