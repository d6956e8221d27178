/**
 * A list that a chat starts with in its system prompt, and of which only the changes follow. What the model knows
 * is read back from the chat, so it stays right through resumes, rewinds and compactions.
 */

import { textOf } from '../protocol/messages.ts';
import type { Chat } from './log/chat.ts';

const BULLET = '- ';
const ADDED = 'Added:';

export interface RunningList {
  heading: string;
  /** One line that says what the items are. */
  introduction: string;
  /** The label of the items that have left. */
  removed: string;
}

function bullets(items: readonly string[]): string[] {
  return items.map((item) => BULLET + item);
}

function titleOf({ heading, introduction }: RunningList): string {
  return `# ${heading}\n${introduction}\n`;
}

/** For `ChatFeature.sections`. Once the chat has a prefix the section stays as it is. Each item is one line. */
export async function sectionOf(
  list: RunningList,
  chat: Chat,
  items: () => Promise<readonly string[]>,
): Promise<Record<string, string>> {
  if (chat.prefix) {
    const standing = chat.situation[list.heading];

    return standing ? { [list.heading]: standing } : {};
  }

  const lines = bullets(await items());

  return lines.length === 0 ? {} : { [list.heading]: [list.introduction, ...lines].join('\n') };
}

function toldItems(list: RunningList, chat: Chat): Set<string> {
  const notes = chat.history.messages
    .filter((message) => message.role === 'user' && message.note)
    .map(textOf);
  const start = `<note>\n${titleOf(list)}`;
  const passages = [
    chat.prefix?.system.split(titleOf(list)).slice(1).at(-1)?.split('\n\n', 1)[0] ?? '',
    ...notes.filter((note) => note.startsWith(start)),
  ];
  const told = new Set<string>();

  for (const passage of passages) {
    let isRemoving = false;

    for (const line of passage.split('\n')) {
      if (!line.startsWith(BULLET)) {
        isRemoving = line === list.removed;
      } else if (isRemoving) {
        told.delete(line.slice(BULLET.length));
      } else {
        told.add(line.slice(BULLET.length));
      }
    }
  }

  return told;
}

/** Appends a note with what differs between `items` and what the model has been told, if anything does. */
export function tellChanges(list: RunningList, chat: Chat, items: readonly string[]): void {
  const told = toldItems(list, chat);
  const current = new Set(items);
  const added = items.filter((item) => !told.has(item));
  const removed = [...told].filter((item) => !current.has(item));
  const lines = [
    ...(removed.length > 0 ? [list.removed, ...bullets(removed)] : []),
    ...(added.length > 0 ? [ADDED, ...bullets(added)] : []),
  ];

  if (lines.length > 0) {
    chat.addNote(titleOf(list) + lines.join('\n'));
  }
}
