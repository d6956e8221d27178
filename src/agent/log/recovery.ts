/** Rebuilds a chat from its log, whatever state a crash or an editor left the file in. */

import { plural } from '../../i18n/plural.ts';
import { BananaError } from '../../protocol/errors.ts';
import { LOG_VERSION } from '../../protocol/log.ts';
import { Chat } from './chat.ts';
import { readText } from './files.ts';
import { LogFile, parseLine } from './log-file.ts';

const MAX_LISTED_PROBLEMS = 5;

/** Returns the damage that the user has not been told of. */
function replay(chat: Chat, lines: readonly string[]): string[] {
  let problems: string[] = [];

  for (const [index, line] of lines.entries()) {
    if (line.trim() === '') {
      continue;
    }

    const entry = parseLine(line);

    if (!entry) {
      problems.push(`line ${index + 1} (an incomplete or unreadable record)`);
    } else if (entry.type === 'header' && entry.version > LOG_VERSION) {
      throw new BananaError(
        'unsupported',
        `${chat.file.path} was saved by a newer Banana. Update to resume it.`,
      );
    } else if (entry.type === 'repair') {
      problems = [];
    } else if (!chat.apply(entry)) {
      problems.push(`line ${index + 1} (a tool result with no call)`);
    }
  }

  return problems;
}

/** A chat to look at. It holds no claim, so nothing may be appended to it. */
export function readChat(id: string, path: string): Chat {
  const chat = new Chat(id, new LogFile(path, ''));

  replay(chat, readText(path).split('\n'));

  return chat;
}

/**
 * Returns what the user should be told. Damaged lines are passed over, never removed, so that they can
 * still be mended by hand.
 */
export function recover(chat: Chat, lines: readonly string[]): string[] {
  const problems = replay(chat, lines);
  const unlisted = problems.length - MAX_LISTED_PROBLEMS;
  const list =
    problems.slice(0, MAX_LISTED_PROBLEMS).join(', ') + (unlisted > 0 ? ` and ${unlisted} more` : '');

  if (problems.length === 0) {
    return [];
  }

  chat.append({ type: 'repair' });

  return [`Dropped from ${chat.file.path}: ${list}. The rest of the chat is intact.`];
}

/** For a chat whose last writer is gone. Returns what the user should be told. */
export function closeUnfinishedTurn(chat: Chat): string[] {
  const unfinished = chat.closeUnansweredCalls();

  return unfinished > 0
    ? [`The last session ended with ${plural(unfinished, 'tool call')} unfinished. Nothing was run again.`]
    : [];
}
