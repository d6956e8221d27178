/** Takes a file's change apart into what can be reverted by itself, and makes each piece fit to be shown. */
import { createHash } from 'node:crypto';
import { concealKeys } from '../../agent/secrets/concealment.ts';
import type { Say } from '../../i18n/language.ts';
import { cutAt, LINE_CUT } from '../../platform/cut.ts';
import type { Hunk } from '../../protocol/changes.ts';
import { MEGABYTE } from '../../workspace/checkpoints/limits.ts';
import { readable } from '../../workspace/checkpoints/names.ts';
import type { Step } from './comparison.ts';
import {
  changesKind,
  EXECUTABLE_MODE,
  type FileDiff,
  LINK_MODE,
  type LineHunk,
  SUBMODULE_MODE,
  shownLines,
} from './file-diffs.ts';

/** A file whose diff is longer is one piece, of which only the start is shown. */
const MAX_DIFF_BYTES = MEGABYTE;
const LINES_OF_HUGE_DIFF = 200;
const MAX_LINE_CHARACTERS = 2000;
const MAX_ORIGIN_CHARACTERS = 500;

/** `content` is all that changed in the file but its name and mode. */
export type Piece = { kind: 'rename' | 'mode' | 'content' } | { kind: 'lines'; hunk: LineHunk };

function isHuge({ hunks }: FileDiff): boolean {
  return (
    hunks.flatMap(({ lines }) => lines).reduce((sum, { length }) => sum + length + 1, 0) > MAX_DIFF_BYTES
  );
}

export function piecesOf(file: FileDiff): Piece[] {
  const { before, after, hunks } = file;

  if (!before || !after || changesKind(file)) {
    return [{ kind: 'content' }];
  }

  const isWhole =
    file.isBinary || file.isProtected || [LINK_MODE, SUBMODULE_MODE].includes(after.gitMode) || isHuge(file);
  const ofContent: Piece[] = isWhole ? [{ kind: 'content' }] : hunks.map((hunk) => ({ kind: 'lines', hunk }));

  return [
    ...(before.name === after.name ? [] : [{ kind: 'rename' } as const]),
    ...(before.gitMode === after.gitMode ? [] : [{ kind: 'mode' } as const]),
    ...(before.blob === after.blob ? [] : ofContent),
  ];
}

function remarkOn(file: FileDiff, { kind }: Piece, say: Say): string | undefined {
  const { before, after } = file;

  if (kind === 'rename') {
    return say('Renamed from {0}', readable(before?.name ?? file.name));
  }

  if (kind === 'mode') {
    return after?.gitMode === EXECUTABLE_MODE ? say('Made executable') : say('No longer executable');
  }

  const modes = [before?.gitMode, after?.gitMode];
  const remarks = [
    !before && say('New file'),
    !after && say('Deleted file'),
    modes.includes(LINK_MODE) && say('Symlink'),
    modes.includes(SUBMODULE_MODE) && say('Submodule'),
    file.isProtected && say('Protected, so not shown'),
    file.isBinary && say('Binary, or over 20 MB'),
    kind === 'content' &&
      !file.isProtected &&
      isHuge(file) &&
      say('Over 1 MB of changes: this is their start'),
  ];

  return remarks.filter(Boolean).join(' · ') || undefined;
}

/** The lines that a step added and removed, each with its sign. Line endings do not count, as git may convert them. */
function linesChangedBy({ before, after }: Step): Set<string> {
  const gains = new Map<string, number>();

  for (const [bytes, gain] of [
    [before, -1],
    [after, 1],
  ] as const) {
    for (const line of bytes.toString('latin1').split(/\r?\n/)) {
      gains.set(line, (gains.get(line) ?? 0) + gain);
    }
  }

  return new Set([...gains].flatMap(([line, gain]) => (gain === 0 ? [] : `${gain > 0 ? '+' : '-'}${line}`)));
}

/** Takes the step that explains the most lines, and so on for the rest, since a line such as `}` proves nothing. */
function originsOf(
  lines: readonly string[],
  steps: readonly { origin: string; changed: Set<string> }[],
): string[] {
  const changed = lines.filter((line) => /^[+-]/.test(line)).map((line) => line.replace(/\r$/, ''));
  const telling = changed.filter((line) => /[\w\x80-\xff]/.test(line));
  const chosen = new Set<(typeof steps)[number]>();

  for (let left = telling.length > 0 ? telling : changed; ; ) {
    const counts = steps.map((step) => left.filter((line) => step.changed.has(line)).length);
    const best = steps[counts.lastIndexOf(Math.max(1, ...counts))];

    if (!best) {
      return steps.filter((step) => chosen.has(step)).map(({ origin }) => origin);
    }

    chosen.add(best);
    left = left.filter((line) => !best.changed.has(line));
  }
}

function shorten(text: string, limit: number, mark: string): string {
  return text.length > limit ? cutAt(text, limit) + mark : text;
}

/** In the order of `piecesOf`. */
export function hunksOf(file: FileDiff, history: readonly Step[], keys: readonly string[], say: Say): Hunk[] {
  const steps = history.map((step) => ({ origin: step.origin, changed: linesChangedBy(step) }));
  const maxLines = isHuge(file) ? LINES_OF_HUGE_DIFF : undefined;
  const seen = new Map<string, number>();

  return piecesOf(file).map((piece) => {
    const ofContent = piece.kind === 'content' && !file.isProtected ? file.hunks.slice(0, maxLines && 1) : [];
    const hunks = piece.kind === 'lines' ? [piece.hunk] : ofContent;
    const lines = hunks.flatMap((hunk) => hunk.lines.slice(0, maxLines));
    const shown = hunks.flatMap((hunk) => [hunk.header, ...shownLines(hunk.lines.slice(0, maxLines), keys)]);
    const found = originsOf(lines, steps);
    // A move of lines, a rename or a binary file has no lines to go by.
    const origins =
      found.length === 0 && piece.kind !== 'lines' ? steps.slice(-1).map(({ origin }) => origin) : found;
    const substance = piece.kind === 'content' ? [file.before?.blob, file.after?.blob] : lines;
    const key = createHash('sha1')
      .update(JSON.stringify([file.name, piece.kind, substance]))
      .digest('hex');

    seen.set(key, (seen.get(key) ?? 0) + 1);

    return {
      key: `${key}-${seen.get(key)}`,
      line: piece.kind === 'lines' ? firstChangedLine(piece.hunk) : undefined,
      remark: remarkOn(file, piece, say),
      diff: shown.map((line) => `${shorten(line, MAX_LINE_CHARACTERS, LINE_CUT)}\n`).join(''),
      origins: [...new Set(origins)].map((origin) =>
        shorten(concealKeys(origin, keys), MAX_ORIGIN_CHARACTERS, '…'),
      ),
    };
  });
}

function firstChangedLine({ newOffset, lines }: LineHunk): number {
  return newOffset + 1 + lines.findIndex((line) => !line.startsWith(' '));
}
