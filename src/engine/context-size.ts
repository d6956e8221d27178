import type { Chat } from '../agent/log/chat.ts';
import { sizeOfAll, sizeOfText } from '../agent/log/size.ts';
import type { ChatStatus } from '../protocol/chat.ts';
import type { ContextShares } from '../protocol/client/requests.ts';
import type { ChatModels } from './models/chat-models.ts';

/** The rest of the window is for the reply, and for what the estimate misses. */
const USABLE_SHARE = 0.8;
const MAX_RESERVED_TOKENS = 100_000;

/** How `Chat.windows` names the model in use. */
export function windowKey({ current, active }: ChatModels): string {
  return `${current.endpoint.server.baseUrl} ${active.origin.model}`;
}

/** The smallest that the server, the settings or the catalogue gives. */
export function windowOf(chat: Chat, models: ChatModels): number | undefined {
  const known = [
    chat.windows.get(windowKey(models)),
    models.current.endpoint.server.contextWindow,
    models.active.info.contextWindow,
  ].filter((tokens): tokens is number => Boolean(tokens));

  return known.length > 0 ? Math.min(...known) : undefined;
}

/** The size at which a conversation is compacted. */
export function usableTokens(window: number): number {
  return Math.max(window * USABLE_SHARE, window - MAX_RESERVED_TOKENS);
}

export function contextSize(chat: Chat, models: ChatModels): ChatStatus['context'] {
  return { tokens: chat.tokens, window: windowOf(chat, models) };
}

/** All are 0 before the first turn. */
export function contextShares({ prefix, history, gauge }: Chat): ContextShares {
  const system = sizeOfText(prefix?.system ?? '');
  const results = sizeOfAll(history.messages.filter((message) => message.role === 'tool'));
  const size = gauge.prefix + history.size || 1;

  return {
    system: system / size,
    chat: (history.size - results) / size,
    tools: (gauge.prefix - system + results) / size,
  };
}
