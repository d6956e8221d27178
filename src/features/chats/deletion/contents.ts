/** What a chat's log says about the things that it left elsewhere. */
import { startsTurn } from '../../../agent/log/history.ts';
import type { TimedEntry } from '../../../agent/log/log-file.ts';
import { textOf, typedTextOf } from '../../../protocol/messages.ts';

/** A copy's log begins with the entries of its original, header and all, and those are the original's. */
export function withoutInherited(entries: readonly TimedEntry[]): TimedEntry[] {
  const [header] = entries;
  const copiedAt = header?.type === 'header' && header.forkedFrom ? header.at : '';

  return entries.filter(({ at }) => at >= copiedAt);
}

/** What the user typed, or for a child its task. */
export function promptsIn(entries: readonly TimedEntry[]): string[] {
  return entries
    .flatMap((entry) => (entry.type === 'message' ? entry.message : []))
    .flatMap((message) => (message.role === 'user' && !message.note ? typedTextOf(message) : []))
    .filter((prompt) => prompt.trim() !== '');
}

/** Each request, in words that are the same in a child's log and its parent's. */
export function requestsIn(entries: readonly TimedEntry[]): string[] {
  return entries.flatMap((entry) =>
    entry.type === 'usage' ? JSON.stringify([entry.at, entry.model, entry.usage]) : [],
  );
}

/** The replies that end a round of attempts, each of which names the folder of its patches. */
export function attemptReportsIn(entries: readonly TimedEntry[]): string[] {
  const reports: string[] = [];
  let isAttempting = false;

  for (const entry of entries) {
    if (entry.type === 'usage') {
      isAttempting ||= entry.purpose === 'attempt';
    } else if (entry.type === 'message' && startsTurn(entry.message)) {
      isAttempting = false;
    } else if (entry.type === 'message' && entry.message.role === 'assistant' && isAttempting) {
      reports.push(textOf(entry.message));
    }
  }

  return reports;
}
