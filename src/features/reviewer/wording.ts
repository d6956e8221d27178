/** A review's report in words: for a person, and for the model that is to mend what it found. */
import type { Say } from '../../i18n/language.ts';
import type { Finding, ReviewReport } from '../../protocol/findings.ts';
import { dollars } from '../../protocol/spending.ts';

const MAX_LISTED = 20;

/** A model's words, or a file's name, must not pass for another line of the report. */
function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

function listed(items: readonly string[]): string {
  const rest = items.length > MAX_LISTED ? ` … +${items.length - MAX_LISTED}` : '';

  return oneLine(items.slice(0, MAX_LISTED).join(', ')) + rest;
}

export function findingLine({ path, line, severity, title }: Finding): string {
  return oneLine(`${path}:${line}: ${severity}: ${title}`);
}

function headline({ target, outcome, findings, parts, failed }: ReviewReport, say: Say): string {
  const count = findings.length === 1 ? say('1 finding') : say('{0} findings', findings.length);

  switch (outcome) {
    case 'empty':
      return say('There are no changes to review.');
    case 'incomplete':
      return say(
        '{0}: the review is incomplete. {1} of {2} parts were read, with {3}.',
        target,
        parts - failed.length,
        parts,
        count,
      );
    default:
      return `${target}: ${outcome === 'clean' ? say('no findings') : count}.`;
  }
}

export function reportText(report: ReviewReport, say: Say): string {
  const { findings, failed, skipped, gaps, cost } = report;
  const reasons = {
    binary: say('binary, or over 20 MB'),
    protected: say('protected'),
    ignored: say('ignored by git'),
  };
  const causes = [...new Set(failed.map(({ message }) => message))].map((cause) => {
    const paths = new Set(failed.filter(({ message }) => message === cause).flatMap((part) => part.paths));

    return `${say('Not reviewed, or not in full: {0}', listed([...paths]))}\n  ${oneLine(cause)}`;
  });

  return [
    headline(report, say) + (cost ? ` ${dollars(cost)}` : ''),
    ...findings.map((finding) =>
      [
        findingLine(finding),
        ...(finding.detail.trim() ? finding.detail.trim().split(/\r?\n/) : []),
        ...(finding.unlocated ? [say('The reviewer names a file or line that is not there.')] : []),
      ].join('\n  '),
    ),
    ...causes,
    ...gaps,
    ...(skipped.length > 0
      ? [
          say(
            'Not shown to the reviewer: {0}',
            listed(skipped.map(({ path, reason }) => `${path} (${reasons[reason]})`)),
          ),
        ]
      : []),
  ].join('\n\n');
}

export function fixRequest(target: string, findings: readonly Finding[]): string {
  return [
    `Fix these findings of a review (${target}), and no others:`,
    ...findings.map((finding) => `${findingLine(finding)}\n${finding.detail}`.trim()),
    'The reviewer is a model that ran nothing, and lines may have moved since. Check each finding against the code, and run the tests after you mend it. Where one is mistaken, say why.',
  ].join('\n\n');
}
