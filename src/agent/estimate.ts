/** The usage of a request whose provider never gave its final count. */
import type { UsageEntry } from '../protocol/log.ts';
import type { Usage } from '../protocol/messages.ts';
import { promptTokens } from '../providers/prices.ts';
import type { ModelRequest, Received } from '../providers/provider.ts';
import type { Chat } from './log/chat.ts';
import { BYTES_PER_TOKEN, sizeOfAll, sizeOfText } from './log/size.ts';

type Asker = Pick<UsageEntry, 'purpose' | 'model'>;

/** Where the chat's last request used the cache, this one is taken to have read that much from it. */
function estimatePrompt(chat: Chat, { purpose, model }: Asker, request: ModelRequest): Usage {
  const last = chat.lastReplyUsage;
  const isChat = purpose === 'chat';
  const tokens = isChat
    ? chat.tokens
    : sizeOfText(request.system + JSON.stringify(request.tools)) + sizeOfAll(request.messages);
  const cached =
    isChat && last?.model === model && !chat.prefixChange ? last.usage.cacheRead + last.usage.cacheWrite : 0;
  const cacheRead = Math.min(cached, tokens);

  return { input: tokens - cacheRead, cacheRead, cacheWrite: 0, output: 0 };
}

/** Some servers count the prompt when they begin, or keep a running count. What they said is believed. */
export function estimateUsage(
  chat: Chat,
  asker: Asker,
  request: ModelRequest,
  { usage, bytes }: Received,
): Usage {
  const counted = usage && promptTokens(usage) > 0 ? usage : estimatePrompt(chat, asker, request);

  return { ...usage, ...counted, output: Math.max(usage?.output ?? 0, Math.ceil(bytes / BYTES_PER_TOKEN)) };
}
