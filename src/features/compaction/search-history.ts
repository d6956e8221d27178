import * as z from 'zod/mini';
import type { Chat } from '../../agent/log/chat.ts';
import { contentOf, speakerOf } from '../../agent/log/excerpt.ts';
import { BYTES_PER_TOKEN } from '../../agent/log/size.ts';
import { type PreparedCall, type Tool, type ToolOutput, withoutEffects } from '../../agent/tool.ts';
import type { Message } from '../../protocol/messages.ts';
import { holdsImage, imagesIn } from '../../providers/history.ts';
import { optionalCount, optionalText } from '../../tools/parameters.ts';
import description from './search-history.md';

const NAME = 'search_history';
/** An answer must not fill the window that was just cleared. */
const ROOM_SHARE = 0.2;
const MIN_CHARACTERS = 1000;
const MAX_CHARACTERS = 20_000;
const MAX_HITS = 20;
const HIT_CHARACTERS = 320;

const schema = z.object({ query: optionalText(), id: optionalText(), offset: optionalCount() });

interface SearchedMessage {
  id: string;
  message: Message;
}

/** Earlier searches would only find themselves. */
function searchableText({ message }: SearchedMessage): string {
  if (message.role === 'assistant') {
    const content = message.content.filter((part) => part.type !== 'tool_call' || part.name !== NAME);

    return contentOf({ ...message, content });
  }

  return message.role === 'tool' && message.name === NAME ? '' : contentOf(message);
}

function search(entries: SearchedMessage[], query: string, offset: number, limit: number): string {
  const words = query.trim().toLowerCase().split(/\s+/);
  const hits = entries.toReversed().flatMap((entry) => {
    const text = searchableText(entry);
    const lower = text.toLowerCase();

    if (!words.every((word) => lower.includes(word))) {
      return [];
    }

    const phraseAt = lower.indexOf(words.join(' '));
    const start = Math.max(0, (phraseAt < 0 ? lower.indexOf(words[0] ?? '') : phraseAt) - HIT_CHARACTERS / 4);

    return `id ${entry.id}, offset ${start}, ${speakerOf(entry.message)}:\n${text.slice(start, start + HIT_CHARACTERS)}`;
  });
  const end = offset + Math.min(MAX_HITS, Math.floor(limit / HIT_CHARACTERS));
  const more =
    hits.length > end ? [`[${hits.length - end} older hits follow. Go on with offset ${end}.]`] : [];

  return [...hits.slice(offset, end), ...more].join('\n\n') || 'No more messages hold all of these words.';
}

function read(entries: SearchedMessage[], id: string, offset: number, limit: number): ToolOutput {
  const entry = entries.findLast((candidate) => candidate.id === id.trim());

  if (!entry) {
    throw new Error(`No message has the id "${id}". Search with query to find one.`);
  }

  const text = contentOf(entry.message);
  const end = offset + limit;
  const more =
    text.length > end ? `\n[${text.length - end} characters follow. Go on with offset ${end}.]` : '';

  const images = offset === 0 && holdsImage(entry.message) ? imagesIn(entry.message.content) : undefined;

  return {
    text: text.slice(offset, end) + more || `That message has only ${text.length} characters.`,
    images,
  };
}

/** `room` gives how large the conversation may grow, in tokens. */
export function searchHistory(chat: Chat, room: () => number): Tool<z.infer<typeof schema>> {
  return {
    name: NAME,
    action: 'Search History',
    description,
    schema,

    async prepare({ query = '', id, offset = 0 }): Promise<PreparedCall> {
      if (!id && !query.trim()) {
        throw new Error('Give either query or id.');
      }

      return withoutEffects(id ?? query, () => {
        const fitting = Math.floor(room() * ROOM_SHARE * BYTES_PER_TOKEN);
        const limit = Math.min(MAX_CHARACTERS, Math.max(MIN_CHARACTERS, fitting));
        const entries = chat.readTranscript().map((message, index) => ({
          id: message.role === 'tool' ? message.callId : `m${index + 1}`,
          message,
        }));

        return id ? read(entries, id, offset, limit) : { text: search(entries, query, offset, limit) };
      });
    },
  };
}
