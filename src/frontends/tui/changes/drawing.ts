/** The rows of the screen of changes. */
import { sliceByColumn, visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import type { ChangedFile } from '../../../protocol/changes.ts';
import { revealLine } from '../../plain-text.ts';
import { drawDiff, parseDiff } from '../conversation/diff.ts';
import { cleanLine, cleanText, clip, INDENT, INPUT_MARKER, wrap } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';
import type { Item, Progress } from './progress.ts';

const MAX_ORIGIN_ROWS = 2;
const LETTERS: Record<ChangedFile['change'], string> = {
  added: 'A',
  deleted: 'D',
  modified: 'M',
  renamed: 'R',
};

/** The end of a path says more than its start. */
function clipStart(text: string, width: number): string {
  const over = visibleWidth(text) - Math.max(2, width);

  return over > 0 ? `…${sliceByColumn(text, over + 1, width - 1, true)}` : text;
}

export function tallyText({ tally }: Progress, { say }: Theme): string {
  return [
    tally.kept > 0 && say('{0} kept', tally.kept),
    tally.reverted > 0 && say('{0} reverted', tally.reverted),
    tally.comments > 0 && say('{0} with a comment', tally.comments),
  ]
    .filter(Boolean)
    .join(' · ');
}

/** The title, and at most `fileRows` files round the one in view. */
export function drawHeading(progress: Progress, theme: Theme, width: number, fileRows: number): string[] {
  const { accent, bold, danger, muted, say, success } = theme;
  const { title, files } = progress.changes;
  const place = ` · ${say('hunk {0} of {1}', progress.position, progress.total)}`;
  const first = Math.max(0, Math.min(progress.file - Math.floor(fileRows / 2), files.length - fileRows));
  const rows = files.slice(first, first + fileRows).map(({ path, change, added, removed }, offset) => {
    const index = first + offset;
    const isCurrent = index === progress.file;
    const counts = added + removed > 0 ? `  ${success(`+${added}`)} ${danger(`−${removed}`)}` : '';
    const end =
      counts +
      (progress.isDecided(index) ? success(' ✓') : '') +
      (isCurrent && files.length > fileRows ? muted(` ${index + 1}/${files.length}`) : '');
    const start = `${isCurrent ? accent('→ ') : INDENT}${muted(LETTERS[change])} `;
    const name = clipStart(revealLine(path), width - visibleWidth(start + end));

    return clip(start + (isCurrent ? accent(name) : name) + end, width);
  });

  return [
    clip(bold(clip(cleanLine(title), Math.max(1, width - visibleWidth(place)))) + muted(place), width),
    ...rows,
  ];
}

/** What stands above a hunk's lines: its place, its state, what led to it, and the comment on it. */
export function drawLabel(item: Item, theme: Theme, width: number): string[] {
  const { accent, bold, muted, say, success, warning } = theme;
  const facts = [
    item.line !== undefined && bold(say('Line {0}', item.line)),
    item.remark && bold(revealLine(item.remark)),
    item.verdict === 'kept' && success(`✓ ${say('kept')}`),
    item.verdict === 'reverted' && warning(`✗ ${say('reverted')}`),
  ];
  const origins = item.origins.flatMap((origin) => {
    const rows = wrap(cleanLine(origin), width - 1, INDENT + INPUT_MARKER);

    return rows
      .slice(0, MAX_ORIGIN_ROWS)
      .map((row, index) =>
        muted(index === MAX_ORIGIN_ROWS - 1 && rows.length > MAX_ORIGIN_ROWS ? `${row}…` : row),
      );
  });

  return [
    ...wrap(facts.filter(Boolean).join(' · '), width),
    ...origins,
    ...(item.comment ? wrap(accent(cleanText(item.comment)), width, accent(`${INDENT}# `)) : []),
  ];
}

/** Where only some lines end in CRLF, that may be the whole change, so it is shown. */
export function drawLines({ diff }: Item, path: string, theme: Theme, width: number): string[] {
  const isMixed = diff.includes('\r\n') && /\n[ +-][^\n]*(?<!\r)\n(?!\\)/.test(diff);

  return drawDiff(parseDiff(isMixed ? diff.replaceAll('\r\n', '␍\n') : diff), path, theme, width);
}

/** Breaks only between hints. */
export function drawHints(hints: readonly string[], { muted }: Theme, width: number): string[] {
  const rows: string[] = [];

  for (const hint of hints) {
    const joined = `${rows.at(-1)} · ${hint}`;

    if (rows.length > 0 && visibleWidth(joined) <= width) {
      rows[rows.length - 1] = joined;
    } else {
      rows.push(hint);
    }
  }

  return rows.map((row) => muted(clip(row, width)));
}
