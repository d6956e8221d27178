/** Refuses a change by which a file would lose text that the model did not mean to remove. */
import { concealKeys } from '../../secrets/concealment.ts';
import type { TextChange } from '../../tool.ts';
import type { Turn } from '../../turn.ts';
import { elisionIn } from './elision.ts';
import { hasLineNumbers } from './line-numbers.ts';
import { keyOf, SeenLines } from './seen-lines.ts';

/** `echo` is how a marker, a version or a small fixture is set. Nobody reads those first. */
const MAX_LINES_ECHOED_OVER = 10;

export function refuseLostText(turn: Turn, change: TextChange): void {
  const { name, before = '', after, replaces } = change;

  if (before === after) {
    return;
  }

  // A program that makes its own calls, with `tool.call`, knows its files by other means, and means what it sends.
  if (
    turn.chat.history.messages.findLast((message) => message.role === 'assistant')?.origin.provider ===
    'client'
  ) {
    if (
      replaces === 'whole' &&
      change.hash &&
      (turn.chat.seenFiles.get(change.path) ?? change.hash) !== change.hash
    ) {
      throw outdated(name);
    }

    return;
  }

  if (replaces && before.trim() !== '') {
    refuseUnseen(turn, { ...change, before });
  }

  // An append loses nothing, so its cost need not grow with the file.
  const isAppend = before.endsWith('\n') && after.startsWith(before);
  const written = isAppend ? { ...change, after: after.slice(before.length) } : change;

  if (hasLineNumbers(written, turn.chat.history.messages)) {
    throw new Error(
      `Not run: the new text of ${name} has the line numbers that read_file adds, which are not part of a file. ` +
        'Send it again without them. To number lines on purpose, use a command such as nl.',
    );
  }

  const placeholder = !isAppend && elisionIn(change);

  if (placeholder) {
    throw new Error(
      `Not run: "${placeholder}" would be written to ${name} as it is, and the text that it stands for would be lost. ` +
        'Write that text out in full, or change only the lines that differ with patch_file. To delete it, leave no such placeholder.',
    );
  }
}

function refuseUnseen(turn: Turn, change: TextChange & { before: string }): void {
  const { name, before, after, replaces } = change;
  const lines = before.split('\n');
  const seen = new SeenLines(turn, change);
  const shown = new Set(concealKeys(before, turn.keys).split('\n').map(keyOf));
  const kept = new Set(after.split('\n').map(keyOf));
  const missed = seen.unseenAmong(lines);
  const keyAt = (number: number): string => keyOf(lines[number - 1] ?? '');
  const unseen = missed.filter((number) => shown.has(keyAt(number)));
  const secret = missed.find((number) => !shown.has(keyAt(number)) && !kept.has(keyAt(number)));
  const written = lines.filter((line) => keyOf(line) !== '').length;

  if (secret && seen.hasStandIn) {
    throw new Error(
      `Not run: line ${secret} of ${name} holds a secret that is hidden from you, and replacing the file would lose it. ` +
        'Change the other lines with patch_file. If the user wants that line changed or gone, use sed.',
    );
  }

  if (replaces === 'by-echo' && written <= MAX_LINES_ECHOED_OVER) {
    return;
  }

  if (seen.isOutdated) {
    throw outdated(name);
  }

  if (unseen.length > 0 || secret) {
    const areCut = missed.every((number) => seen.hasStartOf(keyAt(number)));

    throw new Error(
      `Not run: ${describeUnseen(name, missed, areCut ? 'cut' : missed.length === written ? 'all' : 'part')}`,
    );
  }

  if (change.isMisread) {
    throw new Error(`Not run: ${name} is not UTF-8. Use the file tools on it, and give them its encoding.`);
  }
}

function outdated(name: string): Error {
  return new Error(
    `Not run: ${name} changed since you last saw it. Read it again with read_file, and keep those changes.`,
  );
}

function describeUnseen(name: string, unseen: number[], kind: 'all' | 'part' | 'cut'): string {
  const [first = 1] = unseen;
  const last = unseen.at(-1) ?? first;

  if (/\.ipynb$/i.test(name)) {
    return `${name} holds outputs and settings that you have not seen. Read it, and change its cells with patch_file.`;
  }

  if (kind === 'all') {
    return (
      `${name} exists, and you have not read it, or its text has since left the conversation. ` +
      'Read it with read_file before you replace it, or change a part with patch_file.'
    );
  }

  if (kind === 'cut') {
    return (
      `line ${first} of ${name} is too long for read_file, so you have not seen all that this would replace. ` +
      'Change the file with patch_file, or print that line with a command first.'
    );
  }

  return (
    `you have seen only part of ${name}, and replacing it would lose the rest. ` +
    `Read ${last > first ? `lines ${first}-${last}` : `line ${first}`} with read_file (offset ${first}) first, or change a part with patch_file.`
  );
}
