/** What an attempt is told: the conversation so far, the task and its attachments. */
import { contentOf, speakerOf } from '../../agent/log/excerpt.ts';
import { type History, startsTurn } from '../../agent/log/history.ts';
import { sizeOfText } from '../../agent/log/size.ts';
import type { Prompt } from '../../protocol/chat.ts';
import type { Message } from '../../protocol/messages.ts';

const MAX_CONTEXT_TOKENS = 20_000;
const SHARE_OF_WINDOW = 0.25;
/** An attempt can read a file again, but cannot ask what was said. */
const TOKENS_PER_RESULT = 300;

/** The newest that fit, oldest first. Notes are about the user's own folder and mode, so they stay out. */
function earlierMessages({ messages, summary }: History, end: number, tokens: number): string[] {
  const isTold = (message: Message, index: number): boolean =>
    message.role !== 'user' || !message.note || (index === 0 && summary !== undefined);
  const told: string[] = [];
  let left = tokens;

  for (const message of messages.slice(0, end).filter(isTold).reverse()) {
    const text = `[${speakerOf(message)}]\n${contentOf(message, message.role === 'tool' ? TOKENS_PER_RESULT : tokens / 2)}`;

    left -= sizeOfText(text);

    if (left < 0) {
      return ['[The messages before these are left out.]', ...told];
    }

    told.unshift(text);
  }

  return told;
}

/** The history's last prompt is the task. `window` is the attempt's model's, in tokens. */
export function promptFor(history: History, window = Number.POSITIVE_INFINITY): Prompt {
  const position = history.messages.findLastIndex(startsTurn);
  const parts = [...(history.messages[position]?.content ?? [])];
  const task = parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n\n');
  const earlier = earlierMessages(history, position, Math.min(MAX_CONTEXT_TOKENS, window * SHARE_OF_WINDOW));
  const context = `<earlier_conversation>\n${earlier.join('\n\n')}\n</earlier_conversation>\n\n`;

  return {
    text: earlier.length > 0 ? context + task : task,
    images: parts.filter((part) => part.type === 'image'),
    literal: true,
  };
}

export function describeFolder(original: string, copy: string, check: string | undefined): string {
  return [
    `You work in ${copy}, a private copy of ${original}. Where a path in the original is named, use the same path in the copy.`,
    "Nobody can answer a question, so decide for yourself and finish the task. Leave your changes in the files: they may be applied to the user's, but for files that git ignores.",
    ...(check
      ? [
          `The result is judged by \`${check}\`. Changing existing tests or that check's set-up counts against it.`,
        ]
      : []),
  ].join('\n');
}
