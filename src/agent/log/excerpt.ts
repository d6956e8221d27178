/** Messages as plain text, for a summary to be made from and for a search to go through. */
import type { Message } from '../../protocol/messages.ts';
import { BYTES_PER_TOKEN, sizeOfText } from './size.ts';

const HALF_CHARACTERS = /^\uFFFD+|\uFFFD+$/g;

/** Keeps the start and the end, where the request and the outcome usually are. */
export function shorten(text: string, tokens: number, gap = 'left out'): string {
  if (sizeOfText(text) <= tokens) {
    return text;
  }

  const bytes = Buffer.from(text);
  const half = Math.floor((tokens * BYTES_PER_TOKEN) / 2);
  const start = bytes.toString('utf8', 0, half).replace(HALF_CHARACTERS, '');
  const end = bytes.toString('utf8', bytes.length - half).replace(HALF_CHARACTERS, '');

  return `${start}\n[… ${text.length - start.length - end.length} characters ${gap} …]\n${end}`;
}

export function speakerOf(message: Message): string {
  if (message.role === 'tool') {
    return `${message.isError ? 'failed result' : 'result'} of ${message.name}`;
  }

  return message.role === 'user' && message.note ? 'note from the program' : message.role;
}

/** Reasoning is left out: it is for the model that made it alone. */
export function contentOf(message: Message, mostPerPart = Number.POSITIVE_INFINITY): string {
  return message.content
    .flatMap((part) => {
      switch (part.type) {
        case 'text':
          return shorten(part.text, mostPerPart);
        case 'tool_call':
          return `Call: ${part.name} ${shorten(part.arguments, mostPerPart)}`;
        case 'image':
          return '[an image]';
        default:
          return [];
      }
    })
    .join('\n');
}
