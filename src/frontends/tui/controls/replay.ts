/** What is shown of a chat that is opened with a history. */

import type { Say } from '../../../i18n/language.ts';
import type { OpenedChat } from '../../../protocol/chat.ts';
import type { Message } from '../../../protocol/messages.ts';

const REPLAYED_MESSAGES = 30;

export interface Replay {
  /** Shown before the messages. */
  remarks: string[];
  messages: Message[];
}

function changeInWords({ status, messages }: OpenedChat, previousId: string, say: Say): string {
  // The scrollback is never cleared, so the turns that were taken back stay above.
  if (status.id === previousId) {
    return say('The model now sees only what follows this line.');
  }

  return messages.length === 0 ? say('New chat.') : say('Resumed: {0}', status.title ?? status.id);
}

/** The end of the history, from a message of the user's where one is near. `previousId` is the chat that it replaces. */
export function replayOf(opened: OpenedChat, previousId: string | undefined, say: Say): Replay {
  const visible = opened.messages.filter((message) => message.role !== 'user' || !message.note);
  const tail = visible.slice(-REPLAYED_MESSAGES);
  const turnStart = tail.length < visible.length ? tail.findIndex(({ role }) => role === 'user') : 0;
  const messages = tail.slice(Math.max(0, turnStart));
  const hidden = visible.length - messages.length;

  return {
    remarks: [
      ...(previousId === undefined ? [] : [changeInWords(opened, previousId, say)]),
      ...(opened.isTail ? [say('Earlier messages are not shown. /export has them all.')] : []),
      ...(hidden > 0 && !opened.isTail
        ? [say('Earlier messages not shown: {0}. /export has them all.', hidden)]
        : []),
    ],
    messages,
  };
}
