/** Works out one compaction of an open chat, by the mildest means that is enough, and carries it out. */

import { type History, withBlanks } from '../../agent/log/history.ts';
import { sizeOfAll, sizeOfText } from '../../agent/log/size.ts';
import type { Turn } from '../../agent/turn.ts';
import type { ChatContext } from '../../engine/chat-context.ts';
import { usableTokens, windowOf } from '../../engine/context-size.ts';
import { figure } from '../../i18n/table.ts';
import type { Compaction } from '../../protocol/log.ts';
import { planCompaction } from './plan.ts';
import { type SummaryJob, summarise } from './summarise.ts';
import { keptVerbatimOf, noteFor } from './verbatim.ts';

/** For a window that nobody has told. A request that is too large is halved. */
const ASSUMED_WINDOW = 128_000;
/** Of a request for a summary. The rest is for its prompt, the earlier summary and the reply. */
const PIECE_SHARE = 0.6;

/** Blanking is enough when it leaves this share of the room or less, so the cache is lost only now and then. */
const ENOUGH_SHARE = 0.6;
/** Less is not worth a lost cache. */
const MIN_GAIN_SHARE = 0.1;
const SUMMARY_SHARE = 0.08;
const MIN_SUMMARY_TOKENS = 200;
const MAX_SUMMARY_TOKENS = 3000;

interface ShrinkJob extends Omit<SummaryJob, 'messages' | 'earlier' | 'length'> {
  cause: Compaction['cause'];
  /** How large the conversation may grow, in estimated tokens. */
  room: number;
  /** Resolves to more for the focus. */
  beforeSummary?(): Promise<string>;
}

/** Undefined when too little would be gained. */
export async function shrink(history: History, job: ShrinkJob): Promise<Compaction | undefined> {
  const { cause, room } = job;
  const { summary: earlier, size } = history;
  const isAskedFor = cause === 'command';
  const messages = history.messages.slice(earlier ? 1 : 0);
  const { cut, blanks, excerpts } = planCompaction(
    messages,
    isAskedFor ? Math.min(room, size) : room,
    !isAskedFor,
  );
  const blanking: Compaction = { type: 'compaction', cause, blanks: [...blanks, ...excerpts] };
  const sizeBlanked = sizeOfAll(withBlanks(history.messages, blanking.blanks));
  const worthwhile = size - sizeBlanked >= room * MIN_GAIN_SHARE ? blanking : undefined;

  if (!isAskedFor && worthwhile && sizeBlanked <= room * ENOUGH_SHARE) {
    return blanking;
  }

  const old = messages.slice(0, cut);
  const verbatim = keptVerbatimOf(old, earlier, room);
  const length = Math.min(MAX_SUMMARY_TOKENS, Math.max(MIN_SUMMARY_TOKENS, room * SUMMARY_SHARE));
  const sizeSummarised =
    sizeOfText(noteFor(verbatim, '')) + length + sizeOfAll(withBlanks(messages.slice(cut), excerpts));
  const sizeOtherwise = worthwhile ? sizeBlanked : size;

  if (old.length === 0 || (!isAskedFor && sizeOtherwise - sizeSummarised < room * MIN_GAIN_SHARE)) {
    return isAskedFor ? undefined : worthwhile;
  }

  const focus = [job.focus, await job.beforeSummary?.()].filter(Boolean).join('\n') || undefined;
  const text = await summarise({ ...job, focus, messages: old, earlier: earlier?.text, length });

  return {
    type: 'compaction',
    cause,
    blanks: excerpts,
    summary: { kept: messages.length - cut, text, ...verbatim, note: noteFor(verbatim, text) },
  };
}

/** `room` is given where there is less than the window leaves. */
type CompactionRequest = Pick<ShrinkJob, 'cause'> & Partial<Pick<ShrinkJob, 'room' | 'focus'>>;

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
  turn: Turn,
): Promise<Compaction | undefined> {
  const { signal } = turn;
  const { chat, emit } = session;
  const { say } = session.configuration;
  const compaction = await shrink(chat.history, {
    cause: request.cause,
    focus: request.focus,
    room: request.room ?? roomOf(session),
    pieceSize: usableSize(session) * PIECE_SHARE,
    provider: session.models.aside('compaction'),
    signal,
    async beforeSummary(): Promise<string> {
      const asked = { isAskedFor: request.cause === 'command', focus: request.focus };
      const wishes = await Promise.all(turn.watchers.map((watcher) => watcher.beforeSummary?.(turn, asked)));

      return wishes.filter(Boolean).join('\n');
    },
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

  for (const watcher of compaction.summary ? turn.watchers : []) {
    await watcher.afterSummary?.(turn);
  }

  session.announce();

  return { before, after: figure(chat.tokens) };
}
