/** A receipt in words, for any front end that shows text. */

import { type Say, sayInEnglish } from '../i18n/language.ts';
import {
  type Check,
  type FileChange,
  type Proof,
  proofInWords,
  type Receipt,
  type Weakening,
} from '../protocol/receipt.ts';
import { amountInWords } from '../protocol/spending.ts';

const MAX_LISTED_FILES = 20;
const MAX_LISTED_WEAKENINGS = 10;

export interface ReceiptLine {
  tone: 'plain' | 'good' | 'doubtful' | 'bad';
  text: string;
}

function fileLine({ path, change, added, removed }: FileChange, say: Say): ReceiptLine {
  const size = added === null || removed === null ? say('binary') : `+${added} −${removed}`;

  const words = { added: say('added'), modified: say('modified'), deleted: say('deleted') };

  return { tone: 'plain', text: `${words[change].padEnd(words.modified.length)} ${path}  ${size}` };
}

/** A tick is only for a check that is known to have passed on the files as they are now. */
function checkLine({ command, exitCode, stale, masked }: Check, say: Say): ReceiptLine {
  const ending = exitCode === null ? say('did not finish') : say('exit {0}', exitCode);
  const remarks = [
    masked ? say('result unknown') : ending,
    ...(stale ? [say('stale: files changed after it ran')] : []),
  ].join(', ');

  if (exitCode !== 0 && !masked) {
    return { tone: 'bad', text: `✗ ${command}  ${remarks}` };
  }

  return stale || masked
    ? { tone: 'doubtful', text: `? ${command}  ${remarks}` }
    : { tone: 'good', text: `✓ ${command}  ${remarks}` };
}

function proofLine(proof: Proof, say: Say): ReceiptLine {
  return proof.verdict === 'proved'
    ? { tone: 'good', text: `✓ ${proofInWords(proof, say)}` }
    : {
        tone: 'doubtful',
        text: `${proof.verdict === 'inconclusive' ? '?' : '!'} ${proofInWords(proof, say)}`,
      };
}

function weakenedLines(weakened: readonly Weakening[], say: Say): ReceiptLine[] {
  const unlisted = weakened.length - MAX_LISTED_WEAKENINGS;

  return [
    ...weakened
      .slice(0, MAX_LISTED_WEAKENINGS)
      .map(({ path, line, reason }) => say('weakened {0}: {1}', line ? `${path}:${line}` : path, reason)),
    ...(unlisted > 0 ? [say('… and {0} more', unlisted)] : []),
  ].map((text) => ({ tone: 'doubtful', text: `! ${text}` }));
}

/** The first line is the heading. Paths and commands are as they came, so the caller must make them safe to show. */
export function receiptLines(
  { files, checks, cost, costIsEstimate, uncovered, proof, weakened = [] }: Receipt,
  say: Say = sayInEnglish,
): ReceiptLine[] {
  const changed =
    [say('no files changed'), say('1 file changed')][files.length] ?? say('{0} files changed', files.length);
  const unlisted = files.length - MAX_LISTED_FILES;

  return [
    {
      tone: 'plain',
      text: [
        say('Receipt'),
        changed,
        ...(checks.length === 0 ? [say('no checks run')] : []),
        cost === null ? say('cost unknown') : say('cost {0}', amountInWords(cost, costIsEstimate, say)),
      ].join(' · '),
    },
    ...files.slice(0, MAX_LISTED_FILES).map((file) => fileLine(file, say)),
    ...(unlisted > 0 ? [{ tone: 'plain', text: say('… and {0} more', unlisted) } as const] : []),
    ...checks.map((check) => checkLine(check, say)),
    ...(proof ? [proofLine(proof, say)] : []),
    ...weakenedLines(weakened, say),
    ...uncovered.map((text): ReceiptLine => ({ tone: 'doubtful', text: `! ${text}` })),
  ];
}
