/** Our messages in the plain shapes that plugins know, and back. */
import * as z from 'zod/mini';
import { callsOf, type ImagePart, type Message } from '../../protocol/messages.ts';
import { joinText } from '../../providers/history.ts';
import type { HistoryEntry, PluginImage } from './api.ts';

const messageSchema = z.object({
  text: z.optional(z.string()),
  images: z.optional(
    z.array(z.object({ base64: z.string(), mimeType: z.string(), path: z.optional(z.string()) })),
  ),
});

/** Reads a message as a plugin gives one: a string, or an object with `text` or `images`. */
export function readPluginMessage(given: unknown): z.infer<typeof messageSchema> {
  const message = messageSchema.safeParse(typeof given === 'string' ? { text: given } : given);

  if (!message.success) {
    throw new Error('A message must be a string, or an object with text and images.');
  }

  return message.data;
}

export function toPluginImage({ base64, mimeType }: ImagePart): PluginImage {
  return { base64, mimeType };
}

export function toImagePart({ base64, mimeType }: PluginImage): ImagePart {
  return { type: 'image', mimeType, base64 };
}

function textWithCalls(message: Message): string {
  const text = joinText(message.content);

  switch (message.role) {
    case 'assistant':
      return [text, ...callsOf(message).map((call) => `[Called ${call.name} with ${call.arguments}]`)]
        .join('\n')
        .trim();
    case 'tool':
      return `[Result of ${message.name}]\n${text}`;
    default:
      return text;
  }
}

/** Text only, with the two sides taking turns. */
export function toHistory(messages: readonly Message[]): HistoryEntry[] {
  const entries: HistoryEntry[] = [];

  for (const message of messages) {
    const role = message.role === 'assistant' ? 'assistant' : 'user';
    const last = entries.at(-1);

    if (last?.role === role) {
      last.content += `\n\n${textWithCalls(message)}`;
    } else {
      entries.push({ role, content: textWithCalls(message) });
    }
  }

  return entries;
}
