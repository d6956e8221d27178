/** Merges edits to neighbouring lines, which git takes for a conflict although neither touches the other. */
import { diffArrays } from 'diff';

const DIFF_TIMEOUT_MS = 1000;

/** Puts `lines` in the place of the base's lines from `start` up to `end`. */
interface Edit {
  start: number;
  end: number;
  lines: string[];
}

function linesOf(bytes: Buffer): string[] {
  return bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** Undefined for files that differ too much to be compared in time. */
function editsBetween(base: string[], changed: string[]): Edit[] | undefined {
  const parts = diffArrays(base, changed, { timeout: DIFF_TIMEOUT_MS });
  const edits: Edit[] = [];
  let position = 0;

  for (const { added, removed, value } of parts ?? []) {
    const start = position;
    const last = edits.at(-1);

    position += added ? 0 : value.length;

    if ((added || removed) && last?.end === start) {
      last.end = position;
      last.lines = added ? last.lines.concat(value) : last.lines;
    } else if (added || removed) {
      edits.push({ start, end: position, lines: added ? value : [] });
    }
  }

  return parts && edits;
}

/** Undefined when both sides change one line, or add lines at one place. */
export function mergeCloseEdits(versions: readonly Buffer[]): Buffer | undefined {
  const [now = [], base = [], wanted = []] = versions.map(linesOf);
  const ours = editsBetween(base, now);
  const theirs = editsBetween(base, wanted);

  if (!ours || !theirs) {
    return undefined;
  }

  const pieces: string[][] = [];
  let last: Edit | undefined;

  for (const edit of [...ours, ...theirs].sort(
    (one, other) => one.start - other.start || one.end - other.end,
  )) {
    if (last && (edit.start < last.end || edit.end === last.start)) {
      return undefined;
    }

    pieces.push(base.slice(last?.end ?? 0, edit.start), edit.lines);
    last = edit;
  }

  const lines = [...pieces, base.slice(last?.end ?? 0)].flat();

  // A line with no line break would run into the next.
  return lines.slice(0, -1).every((line) => line.endsWith('\n'))
    ? Buffer.from(lines.join(''), 'latin1')
    : undefined;
}
