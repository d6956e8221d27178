/** Estimates in tokens. They go by bytes, which holds for Korean and Chinese far better than characters do. */
import type { Message } from '../../protocol/messages.ts';

export const BYTES_PER_TOKEN = 4;

/** About what a screenshot takes, whatever its size in bytes. */
const IMAGE_TOKENS = 1500;
/** A role, an id and the template's marks. */
const FRAME_TOKENS = 4;

export function sizeOfText(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

export function sizeOf(message: Message): number {
  let size = FRAME_TOKENS;

  for (const part of message.content) {
    if (part.type === 'image') {
      size += IMAGE_TOKENS;
    } else {
      size += part.type === 'tool_call' ? FRAME_TOKENS + sizeOfText(part.arguments) : sizeOfText(part.text);
    }
  }

  return size;
}

export function sizeOfAll(messages: readonly Message[]): number {
  return messages.reduce((sum, message) => sum + sizeOf(message), 0);
}
