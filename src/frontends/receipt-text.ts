/** A receipt in words, for any front end that shows text. */

import type { Check, FileChange, Receipt } from '../protocol/receipt.ts';
import { dollars } from '../protocol/spending.ts';

const MAX_LISTED_FILES = 20;

export interface ReceiptLine {
  tone: 'plain' | 'good' | 'doubtful' | 'bad';
  text: string;
}

function fileLine({ path, change, added, removed }: FileChange): ReceiptLine {
  const size = added === null || removed === null ? 'binary' : `+${added} −${removed}`;

  return { tone: 'plain', text: `${change.padEnd('modified'.length)} ${path}  ${size}` };
}

/** A tick is only for a check that is known to have passed on the files as they are now. */
function checkLine({ command, exitCode, stale, masked }: Check): ReceiptLine {
  const remarks = [
    exitCode === null ? 'did not finish' : `exit ${exitCode}`,
    ...(masked && exitCode !== null ? ["of the whole line, which may hide the check's own"] : []),
    ...(stale ? ['stale: files changed after it ran'] : []),
  ].join(', ');

  if (exitCode !== 0) {
    return { tone: 'bad', text: `✗ ${command}  ${remarks}` };
  }

  return stale || masked
    ? { tone: 'doubtful', text: `? ${command}  ${remarks}` }
    : { tone: 'good', text: `✓ ${command}  ${remarks}` };
}

/** The first line is the heading. Paths and commands are as they came, so the caller must make them safe to show. */
export function receiptLines({ files, checks, cost, uncovered }: Receipt): ReceiptLine[] {
  const changed = `${files.length || 'no'} ${files.length === 1 ? 'file' : 'files'} changed`;
  const unlisted = files.length - MAX_LISTED_FILES;

  return [
    {
      tone: 'plain',
      text: [
        'Receipt',
        changed,
        ...(checks.length === 0 ? ['no checks run'] : []),
        `cost ${cost === null ? 'unknown' : dollars(cost)}`,
      ].join(' · '),
    },
    ...files.slice(0, MAX_LISTED_FILES).map(fileLine),
    ...(unlisted > 0 ? [{ tone: 'plain', text: `… and ${unlisted} more` } as const] : []),
    ...checks.map(checkLine),
    ...uncovered.map((text): ReceiptLine => ({ tone: 'doubtful', text: `! ${text}` })),
  ];
}
