import type { Chat } from '../agent/chat.ts';
import type { ChatStatus } from '../protocol/client.ts';
import { promptTokens } from '../providers/prices.ts';
import type { ChatModels } from './models/chat-models.ts';

export function contextSize({ lastReplyUsage }: Chat, models: ChatModels): ChatStatus['context'] {
  return {
    tokens: lastReplyUsage ? promptTokens(lastReplyUsage.usage) + lastReplyUsage.usage.output : 0,
    window: models.active.info.contextWindow,
  };
}
