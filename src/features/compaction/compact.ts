/** Carries out one compaction of an open chat. */

import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { usableTokens, windowOf } from '../../engine/context-size.ts';
import { figure } from '../../i18n/table.ts';
import type { Compaction } from '../../protocol/log.ts';
import { shrink } from './shrink.ts';

/** For a window that nobody has told. A request that is too large is halved. */
const ASSUMED_WINDOW = 128_000;
/** Of a request for a summary. The rest is for its prompt, the earlier summary and the reply. */
const PIECE_SHARE = 0.6;

interface CompactionRequest {
  cause: Compaction['cause'];
  /** Less room than the window leaves. */
  room?: number;
  focus?: string;
}

/** In estimated tokens. */
function usableSize({ chat, models }: Pick<ChatContext, 'chat' | 'models'>): number {
  return usableTokens(windowOf(chat, models) ?? ASSUMED_WINDOW) / chat.gauge.scale;
}

/** How large the conversation may grow beside the system prompt and the tools, in estimated tokens. */
export function roomOf(session: ChatContext): number {
  return usableSize(session) - session.chat.gauge.prefix;
}

/** Changes nothing. Undefined when there is too little to gain. */
export async function draftCompaction(
  session: ChatContext,
  request: CompactionRequest,
  signal: AbortSignal,
): Promise<Compaction | undefined> {
  const { chat, emit } = session;
  const { say } = session.configuration;
  const compaction = await shrink(chat.history, {
    cause: request.cause,
    focus: request.focus,
    room: request.room ?? roomOf(session),
    pieceSize: usableSize(session) * PIECE_SHARE,
    provider: session.models.aside('compaction'),
    signal,
    onProgress(share): void {
      const label =
        share > 0
          ? say('Summarising the conversation, {0}% done', Math.floor(share * 100))
          : say('Summarising the conversation');

      emit({ type: 'progress', progress: { label } });
    },
  }).finally(() => emit({ type: 'progress', progress: null }));

  signal.throwIfAborted();

  return compaction;
}

/** Logs a compaction, writes the fresh prefix, and gives the sizes in tokens, ready to be shown. */
export async function applyCompaction(
  session: ChatContext,
  turn: Turn,
  compaction: Compaction,
): Promise<{ before: string; after: string }> {
  const { chat } = session;
  const before = figure(chat.tokens);

  chat.append(compaction);
  await session.prepareTurn(turn);
  session.announce();

  return { before, after: figure(chat.tokens) };
}
