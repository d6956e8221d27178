/** Takes deleted chats out of every workspace's store. */

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tryOr } from '../../platform/fallback.ts';
import { replaceFile } from '../../platform/files.ts';
import { pathsIn } from '../../platform/paths.ts';

const NAMELESS = { chatId: '', title: 'a deleted chat' };

/** Each of these files has a line with the turn's label. */
function labelledFiles(store: string): string[] {
  const logs = pathsIn(join(store, 'running')).map((folder) => join(folder, 'log'));

  return [...pathsIn(join(store, 'turns')), ...pathsIn(join(store, 'open')), ...logs.filter(existsSync)];
}

function withoutLabel(line: string): string {
  return tryOr(() => JSON.stringify({ ...JSON.parse(line), ...NAMELESS }), '');
}

/** `directory` holds the stores. None of the chats may be taking a turn. */
export function forgetChatsIn(directory: string, chatIds: readonly string[]): void {
  const isTheirs = (text: string): boolean =>
    chatIds.some((id) => text.includes(`"chatId":${JSON.stringify(id)}`));

  for (const path of pathsIn(directory).flatMap(labelledFiles)) {
    const lines = readFileSync(path, 'utf8').split('\n');

    if (lines.some(isTheirs)) {
      replaceFile(
        path,
        Buffer.from(lines.map((line) => (isTheirs(line) ? withoutLabel(line) : line)).join('\n')),
      );
    }
  }
}
