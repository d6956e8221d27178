/** The report in Markdown, for the user and for the chat's model. */

import type { Say } from '../../i18n/language.ts';
import type { AttemptReport, AttemptsReport } from '../../protocol/attempts.ts';
import { amountInWords } from '../../protocol/spending.ts';

const MAX_NAMED_FILES = 5;

/** A code span that no character of `text` can end. */
export function code(text: string): string {
  const longest = Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = '`'.repeat(longest + 1);
  const margin = longest > 0 ? ' ' : '';

  return `${fence}${margin}${text.replace(/\s*\n\s*/g, ' ')}${margin}${fence}`;
}

export function listOf(paths: readonly string[]): string {
  return [
    ...paths.slice(0, MAX_NAMED_FILES).map(code),
    ...(paths.length > MAX_NAMED_FILES ? ['…'] : []),
  ].join(', ');
}

function checkCell({ outcome, check_passed, changed_tests }: AttemptReport, say: Say): string {
  if (outcome !== 'done') {
    return say('unfinished');
  }

  if (check_passed) {
    return changed_tests.length > 0 ? say('passed, changed tests') : say('passed');
  }

  return check_passed === null ? '–' : say('failed');
}

function rowOf(attempt: AttemptReport, winner: number | null, say: Say): string[] {
  const { files_changed, lines_added, lines_removed, critic_score, cost } = attempt;

  return [
    `${attempt.attempt}${attempt.attempt === winner ? ' ✓' : ''}`,
    attempt.model.replace(/\s+/g, ' ').replaceAll('|', '\\|'),
    checkCell(attempt, say),
    critic_score === null ? '–' : `${critic_score}${attempt.critic_passed ? '' : ' ✗'}`,
    `${files_changed}`,
    files_changed > 0 ? `+${lines_added} −${lines_removed}` : say('no change'),
    cost === null ? say('unknown') : amountInWords(cost, attempt.cost_is_estimate, say),
  ];
}

function remarksOn({ attempt, error, changed_tests }: AttemptReport, say: Say): string[] {
  return [
    ...(error ? [say('Attempt {0} stopped: {1}', attempt, error)] : []),
    ...(changed_tests.length > 0
      ? [say('Attempt {0} changed what it is judged by: {1}.', attempt, listOf(changed_tests))]
      : []),
  ];
}

/** `paragraphs` follow the table and what there is to say of each attempt. */
export function describeAttempts(
  { attempts, winner }: AttemptsReport,
  paragraphs: string[],
  say: Say,
): string {
  const headings = [
    say('Attempt'),
    say('Model'),
    say('Check'),
    say('Critic'),
    say('Files'),
    say('Lines'),
    say('Cost'),
  ];
  const rows = [headings, headings.map(() => '---'), ...attempts.map((each) => rowOf(each, winner, say))];
  const table = rows.map((cells) => `| ${cells.join(' | ')} |`).join('\n');

  return [table, ...attempts.flatMap((attempt) => remarksOn(attempt, say)), ...paragraphs].join('\n\n');
}
