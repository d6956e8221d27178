/** Works out one compaction, by the mildest means that is enough. It changes nothing. */

import { type History, withBlanks } from '../../agent/log/history.ts';
import { sizeOfAll, sizeOfText } from '../../agent/log/size.ts';
import type { Compaction } from '../../protocol/log.ts';
import { planCompaction } from './plan.ts';
import { type SummaryJob, summarise } from './summarise.ts';
import { keptVerbatimOf, noteFor } from './verbatim.ts';

/** Blanking is enough when it leaves this share of the room or less, so the cache is lost only now and then. */
const ENOUGH_SHARE = 0.6;
/** Less is not worth a lost cache. */
const MIN_GAIN_SHARE = 0.1;
const SUMMARY_SHARE = 0.08;
const MIN_SUMMARY_TOKENS = 200;
const MAX_SUMMARY_TOKENS = 3000;

export interface ShrinkJob extends Omit<SummaryJob, 'messages' | 'earlier' | 'length'> {
  cause: Compaction['cause'];
  /** How large the conversation may grow, in estimated tokens. */
  room: number;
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

  const text = await summarise({ ...job, messages: old, earlier: earlier?.text, length });

  return {
    type: 'compaction',
    cause,
    blanks: excerpts,
    summary: { kept: messages.length - cut, text, ...verbatim, note: noteFor(verbatim, text) },
  };
}
