/** Wraps text into screen rows, one row's neighbourhood at a time, so that a long draft costs no more than a short one. */
import { getGraphemeSegmenter, visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';

/** A longer line is wrapped in pieces of this many UTF-16 units. */
const PIECE_LENGTH = 2000;

export interface Cell {
  offset: number;
  shown: string;
  columns: number;
}

/** Holds the cursor positions from `start` up to, but not including, `end`. */
export interface Row {
  start: number;
  end: number;
  cells: Cell[];
}

function charactersOf(text: string): string[] {
  return /^[ -~]*$/.test(text)
    ? [...text]
    : Array.from(getGraphemeSegmenter().segment(text), ({ segment }) => segment);
}

export function columnsOf(cells: readonly Cell[]): number {
  return cells.reduce((sum, { columns }) => sum + columns, 0);
}

export class Rows {
  private readonly pieces = new Map<number, Row[]>();

  /** `show` gives what is drawn for one character. */
  constructor(
    private readonly text: string,
    private readonly width: number,
    private readonly show: (character: string) => string,
  ) {}

  at(offset: number): Row {
    const { start, end, endsLine } = this.pieceAt(offset);
    const rows = this.pieces.get(start) ?? this.wrap(start, end, endsLine);

    this.pieces.set(start, rows);

    return rows.find((row) => offset < row.end) ?? { start, end: end + 1, cells: [] };
  }

  above(row: Row): Row | undefined {
    return row.start > 0 ? this.at(row.start - 1) : undefined;
  }

  below(row: Row): Row | undefined {
    return row.end <= this.text.length ? this.at(row.end) : undefined;
  }

  private pieceAt(offset: number): { start: number; end: number; endsLine: boolean } {
    const { text } = this;
    const lineBreak = text.indexOf('\n', offset);
    const lineEnd = lineBreak === -1 ? text.length : lineBreak;

    for (let start = offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1; ; ) {
      const cut = start + PIECE_LENGTH;

      if (cut >= lineEnd) {
        return { start, end: lineEnd, endsLine: true };
      }

      const end = (text.codePointAt(cut - 1) ?? 0) > 0xffff ? cut - 1 : cut;

      if (offset < end) {
        return { start, end, endsLine: false };
      }

      start = end;
    }
  }

  private wrap(start: number, end: number, endsLine: boolean): Row[] {
    const rows: Row[] = [];
    let row: Row = { start, end, cells: [] };
    let offset = start;
    let used = 0;

    for (const character of charactersOf(this.text.slice(start, end))) {
      const shown = this.show(character);
      const columns = visibleWidth(shown);

      while (used + columns > this.width && row.cells.length > 0) {
        const lastSpace = row.cells.findLastIndex((cell) => cell.shown === ' ');
        const carried = lastSpace === -1 ? [] : row.cells.splice(lastSpace + 1);
        const next = carried[0]?.offset ?? offset;

        rows.push({ ...row, end: next });
        row = { start: next, end, cells: carried };
        used = columnsOf(carried);
      }

      row.cells.push({ offset, shown, columns });
      offset += character.length;
      used += columns;
    }

    // The end of a line is a place for the cursor too.
    return [...rows, { ...row, end: endsLine ? end + 1 : end }];
  }
}
