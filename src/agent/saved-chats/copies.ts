/** A chat that is open elsewhere is resumed as a copy. This is what the copy can know of its original. */
import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { callsOf } from '../../protocol/messages.ts';
import type { Chat } from '../log/chat.ts';
import { logPathOf } from '../log/files.ts';
import { errorResult } from '../log/history.ts';
import { readEntries } from '../log/log-file.ts';

const RUNS_ELSEWHERE =
  'No result here: this chat is a copy of one that is open elsewhere, where this call may be running or waiting. Do not repeat it unless the user asks.';
const TURN_ELSEWHERE =
  'This chat is a copy of one that is open elsewhere, where the turn above may still be running and changing files. Do not pick it up unless the next message asks you to.';

/** Tells the model of a turn that had no answer yet when the copy was made. Returns what to tell the user. */
export function leaveTurnToOriginal(copy: Chat): string[] {
  const last = copy.history.messages.findLast((message) => message.role !== 'user' || !message.note);

  if (!last || (last.role === 'assistant' && callsOf(last).length === 0)) {
    return [];
  }

  for (const call of [...copy.history.unansweredCalls]) {
    copy.addMessage(errorResult(call, RUNS_ELSEWHERE));
  }

  copy.addNote(TURN_ELSEWHERE);

  return ['Its last turn may still be running there. What that does from now on is not shown here.'];
}

/** The checkpoints of turns that were running when the log at `path` was copied, and then changed nothing. */
export function droppedByOriginals(path: string): Set<string> {
  const dropped = readEntries(path)
    .flatMap((entry) => (entry.type === 'header' && entry.forkedFrom) || [])
    .map((id) => logPathOf(dirname(path), id))
    .filter((original) => existsSync(original))
    .flatMap((original) => readEntries(original))
    .flatMap((entry) => (entry.type === 'checkpoint_dropped' ? entry.id : []));

  return new Set(dropped);
}
