/** A verdict in words: for a script, for the model, and for a person. */
import type { Say } from '../../i18n/language.ts';
import type { Verdict } from '../../protocol/review.ts';

export const NUDGE =
  'The task is not done: nothing in repo/ has changed, so there is no patch. Make the fix now, by editing the files in repo/. Do not only describe it.';

export function feedbackOf({ summary, directives }: Verdict): string {
  return directives.length > 0 ? `${summary} | ${directives.join('; ')}` : summary;
}

export function revisionRequest(verdict: Verdict): string {
  const issues = verdict.issues.map(({ location, critique }) => `- ${location}: ${critique}`);

  return [
    `A review of your changes asks for a revision: ${feedbackOf(verdict)}`,
    ...issues,
    ...verdict.shortfalls,
    'The reviewer is a model that ran nothing. Check each point against the code, mend what is wrong within the task, and run the tests again. Where a point is mistaken, say why.',
  ].join('\n');
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ');
}

/** The critic's words stay text, on one line. `[` is left bare, as some renderers take `\[` for mathematics. */
function escaped(text: string): string {
  return oneLine(text).replace(/[\\`*_\]<>#|~]/g, '\\$&');
}

export function headline({ ok, total, isUnreadable }: Verdict, say: Say): string {
  if (isUnreadable) {
    return say("The critic's reply could not be read as a verdict.");
  }

  return ok
    ? say('The critic passes the changes, with {0} of 100.', total)
    : say('The critic asks for a revision, with {0} of 100.', total);
}

interface Markup {
  strong(text: string): string;
  quoted(text: string): string;
}

export function verdictMarkdown(verdict: Verdict, say: Say): string {
  return layOut(verdict, say, { strong: (text) => `**${text}**`, quoted: escaped });
}

export function verdictText(verdict: Verdict, say: Say): string {
  return layOut(verdict, say, { strong: String, quoted: oneLine });
}

function layOut(verdict: Verdict, say: Say, { strong, quoted }: Markup): string {
  const { summary, scores, issues, directives, shortfalls } = verdict;
  const list = (heading: string, items: string[]): string[] =>
    items.length > 0 ? [strong(heading), items.map((item) => `- ${item}`).join('\n')] : [];
  const worstFirst = issues.toSorted((first, second) => second.severity - first.severity);

  return [
    strong(headline(verdict, say)),
    quoted(summary),
    say(
      'Of 25 each: correctness {0}, completeness {1}, code quality {2}, best practices {3}.',
      scores.correctness,
      scores.completeness,
      scores.codeQuality,
      scores.bestPractices,
    ),
    ...list(say('Thresholds missed'), shortfalls),
    ...list(
      say('Issues'),
      worstFirst.map(({ location, type, severity, critique, evidence }) =>
        quoted(`${location} (${type}, ${severity}): ${critique}${evidence && ` “${evidence}”`}`),
      ),
    ),
    ...list(say('What to change'), directives.map(quoted)),
  ].join('\n\n');
}
