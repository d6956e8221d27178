import type { Chat } from '../../agent/log/chat.ts';
import type { TimeLimit } from '../../agent/turn.ts';

/** The model is reminded once as the time left falls below each of these shares of the limit. */
const REMINDER_SHARES = [0.5, 0.25, 0.1];
const MAX_TOLD_IN_SECONDS = 180;

function inWords(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));

  return seconds <= MAX_TOLD_IN_SECONDS ? `${seconds} s` : `${Math.floor(seconds / 60)} minutes`;
}

export function describeTimeLimit({ totalMs }: TimeLimit): string {
  return `A turn is stopped after ${inWords(totalMs)}, commands included.`;
}

/** Returns what to call before each step. */
export function timeReminder(): (chat: Chat, limit: TimeLimit | undefined) => void {
  const reminders = new WeakMap<TimeLimit, number>();

  return (chat, limit): void => {
    if (!limit) {
      return;
    }

    const leftMs = limit.endsAt - Date.now();
    const due = REMINDER_SHARES.filter((share) => leftMs <= limit.totalMs * share).length;
    const advice =
      due > 1 ? ' Put the files in a working state, and report what is done and what is not.' : '';

    if (due > (reminders.get(limit) ?? 0)) {
      reminders.set(limit, due);
      chat.addNote(`Time left for this turn: ${inWords(leftMs)}.${advice}`);
    }
  };
}
