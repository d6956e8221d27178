/** The chats that the app of 0.1.0 stored, in today's form. */
import { NO_CHAT } from '../../protocol/chat-state.ts';
import type { EngineEvent } from '../../protocol/events.ts';
import type { Message } from '../../protocol/messages.ts';
import { NOTHING_SPENT } from '../../protocol/spending.ts';
import type { Action } from '../payloads.ts';
import { type KeptChat, keep } from './chats.ts';

type FirstEntry = { chatId: string; at: number } & (
  | { kind: 'reply'; markdown: string }
  | { kind: 'call'; callId: string; action: Action; state: string }
  | { kind: 'turn_end'; outcome: 'interrupted' | 'failed' }
);

export interface FirstFeed {
  chats: { id: string; title?: string; folder: string; model: string; origin: string; updatedAt: number }[];
  entries: FirstEntry[];
}

function eventOf(entry: FirstEntry, model: string): EngineEvent {
  if (entry.kind === 'turn_end') {
    const failure = { code: 'internal', message: 'The turn failed.' } as const;

    return {
      type: 'turn_end',
      result: entry.outcome === 'failed' ? { outcome: 'failed', failure } : { outcome: 'interrupted' },
    };
  }

  const message: Message =
    entry.kind === 'reply'
      ? {
          role: 'assistant',
          content: [{ type: 'text', text: entry.markdown }],
          origin: { provider: '', model },
          stop: 'end',
        }
      : {
          role: 'tool',
          callId: entry.callId,
          name: entry.action.toolName,
          content: [],
          isError: entry.state !== 'done',
          display: entry.action,
        };

  return { type: 'message', message };
}

export function chatsOfFirstRelease({ chats, entries }: FirstFeed): KeptChat[] {
  const unknown = { provider: '', mode: 'agent', yolo: false, debug: false } as const;

  return chats.map(({ id, title, folder, model, origin, updatedAt }) => ({
    id,
    origin,
    updatedAt,
    state: {
      ...NO_CHAT,
      status: {
        ...unknown,
        id,
        title,
        workspace: folder,
        model,
        spending: NOTHING_SPENT,
        context: { tokens: 0 },
      },
    },
    entries: keep(
      entries
        .filter(({ chatId }) => chatId === id)
        .map((entry) => ({ event: eventOf(entry, model), at: entry.at, place: 1 })),
      origin,
    ),
    canControl: false,
    isClosed: true,
    number: 0,
    follows: 0,
  }));
}
