/** A look is a call that changes nothing: a read, a search or a poll. A run of them folds into one line. */
import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import type { Say } from '../../../i18n/language.ts';
import type { CallDisplay, ToolMessage } from '../../../protocol/messages.ts';
import { callWords, isPoll } from '../display/call-words.ts';
import type { Style } from '../display/theme.ts';
import { outcomeOf } from './results.ts';

const READS = [
  'Read File',
  'List Directory',
  'Search in',
  'Search History',
  'Read Manual',
  'Search MCP Tools',
];
const MAX_NAMED = 8;

export interface Look {
  title: string;
  subject: string;
  /** Absent while it runs. */
  summary?: string;
}

export function isRead({ title }: CallDisplay): boolean {
  return READS.includes(title);
}

/** Undefined for a result that deserves its own place, such as a failure or the end of a job. */
export function lookOf(result: ToolMessage, display: CallDisplay, say: Say): Look | undefined {
  if (result.isError || !(isRead(display) || isPoll(display))) {
    return undefined;
  }

  const { summary, isRunning } = outcomeOf(result, display, say);

  return isRead(display) || isRunning ? { ...callWords(display, say), summary } : undefined;
}

/** By title, how often each subject came. */
function tally(looks: readonly Look[]): Map<string, Map<string, number>> {
  const titles = new Map<string, Map<string, number>>();

  for (const { title, subject } of looks) {
    const subjects = titles.get(title) ?? new Map<string, number>();

    titles.set(title, subjects.set(subject, (subjects.get(subject) ?? 0) + 1));
  }

  return titles;
}

function nameSome(subjects: Map<string, number>, limit: number): string {
  const all = [...subjects];
  const named = all.slice(0, limit).map(([subject, times]) => (times > 1 ? `${subject} ×${times}` : subject));

  if (limit === 0) {
    return `×${all.reduce((sum, [, times]) => sum + times, 0)}`;
  }

  return named.join(', ') + (all.length > limit ? ` +${all.length - limit}` : '');
}

/** Such as `Read a.ts, b.ts +3 · Search src for x`: as many subjects as fit, and failing that only counts. */
export function foldedLine(
  looks: readonly Look[],
  width: number,
  { bold, muted }: { bold: Style; muted: Style },
): string {
  const [first] = looks;

  if (first && looks.length === 1) {
    return `${bold(first.title)} ${first.subject}${first.summary ? muted(` · ${first.summary}`) : ''}`;
  }

  const titles = [...tally(looks)];
  const fewest = titles.length === 1 ? 1 : 0;

  for (let limit = MAX_NAMED; ; limit -= 1) {
    const line = titles
      .map(([title, subjects]) => `${bold(title)} ${nameSome(subjects, limit)}`)
      .join(muted(' · '));

    if (limit === fewest || visibleWidth(line) <= width) {
      return line;
    }
  }
}
