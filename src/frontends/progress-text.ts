import { type Say, sayInEnglish } from '../i18n/language.ts';
import type { Progress } from '../protocol/events.ts';

const BAR_CELLS = 20;

function megabytes(bytes: number): string {
  return Math.round(bytes / 1_000_000).toLocaleString('en');
}

/** Such as `Downloading a.gguf  █████░░░░░ 50%  600 of 1,200 MB`. */
export function progressText(
  { label, doneBytes = 0, totalBytes }: Progress,
  say: Say = sayInEnglish,
): string {
  if (!totalBytes) {
    return `${label}…`;
  }

  const share = Math.min(1, doneBytes / totalBytes);
  const bar = '█'.repeat(Math.floor(share * BAR_CELLS)).padEnd(BAR_CELLS, '░');
  const amount = say('{0} of {1} MB', megabytes(doneBytes), megabytes(totalBytes));

  return `${label}  ${bar} ${Math.floor(share * 100)}%  ${amount}`;
}
