/** Finds out the window of a model that the catalogue does not list, or lists too generously. */

import type { ChatContext } from '../../engine/chat-context.ts';
import { windowKey } from '../../engine/context-size.ts';

const LOOK_UP_TIMEOUT_MS = 3000;

/** How each server's refusal names its window. */
const STATED_WINDOWS = [
  /tokens > ([\d,]+) maximum/i,
  /([\d,]+) maximum context length/i,
  /maximum number of tokens allowed \(([\d,]+)/i,
  /(?:context (?:length|size|window|holds)|token limit|n_ctx)(?: is| of| only)*[ :(]+([\d,]+)/i,
];

async function askServer(
  { models }: Pick<ChatContext, 'models'>,
  signal: AbortSignal,
): Promise<number | undefined> {
  const { server } = models.current.endpoint;

  // Measuring would load the model a second time. Where memory allows less, an overflow tells.
  if (server.vendor.isEmbedded) {
    return (
      server.contextWindow || (await import('../../providers/embedded/adapter.ts')).DEFAULT_CONTEXT_TOKENS
    );
  }

  const { contextWindowOf } = await import('../../providers/vendors/models.ts');
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(LOOK_UP_TIMEOUT_MS)]);

  return contextWindowOf({ ...server, model: models.active.origin.model }, deadline).catch(() => undefined);
}

/** Asks once for each model. A server that does not say is noted as 0. */
export async function lookUpWindow(session: ChatContext, signal: AbortSignal): Promise<void> {
  const { chat, models } = session;
  const key = windowKey(models);

  if (chat.windows.has(key)) {
    return;
  }

  const isListed =
    models.active.info.contextWindow && models.current.endpoint.server.vendor.wire !== 'ollama';
  const tokens = isListed ? undefined : await askServer(session, signal);

  signal.throwIfAborted();
  chat.windows.set(key, tokens ?? 0);
}

/** Where the refusal names no window, the size of the refused request is an upper bound. */
export function learnWindow({ chat, models }: Pick<ChatContext, 'chat' | 'models'>, refusal: string): void {
  const stated = STATED_WINDOWS.map((pattern) => pattern.exec(refusal)?.[1]).find(Boolean);
  // A 413 is about bytes, such as those of images. A bound near the prefix would leave no room to work in.
  const isBound = !refusal.includes('answered 413') && chat.history.size > chat.gauge.prefix;
  const tokens = Number(stated?.replaceAll(',', '')) || (isBound ? chat.tokens : 0);
  const key = windowKey(models);

  if (tokens > 0) {
    chat.windows.set(key, Math.min(tokens, chat.windows.get(key) || tokens));
  }
}
