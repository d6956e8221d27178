/** Applies edits to the sources of a notebook's cells. All other bytes, outputs among them, stay as they are. */
import { randomBytes } from 'node:crypto';
import { findNodeAtLocation, type Node, parseTree } from 'jsonc-parser/lib/esm/main.js';
import { type Cell, headingOf, type Notebook } from '../notebook-cells.ts';
import { applyEdits } from './apply-edits.ts';
import type { Edit } from './edits.ts';

const HEADING = /^\[cell (\d+|new): (\w+)\]$/m;
const NEW_TYPES = ['code', 'markdown', 'raw'];
/** From this minor version on, every cell has an id. */
const MINOR_WITH_IDS = 5;

interface Section {
  /** The index that the cell had. Absent for a new one. */
  index?: number;
  type: string;
  source: string;
}

export interface NotebookPatch {
  text: string;
  /** The sources under their headings, which the edits were applied to. */
  sources: { before: string; after: string };
  /** The numbers that the changed and new cells now have. */
  changed: number[];
}

function sectionsOf(sources: string, cells: Cell[]): Section[] {
  const [preamble, ...pieces] = sources.split(HEADING);
  const sections: Section[] = [];
  const used = new Set<number>();

  if (preamble) {
    throw new Error(
      'These edits leave text above the first heading, so nothing was written. Keep it in a cell.',
    );
  }

  for (let start = 0; start < pieces.length; start += 3) {
    const [number, type = '', body = ''] = pieces.slice(start, start + 3);
    const index = number === 'new' ? undefined : Number(number) - 1;

    if (
      index === undefined ? !NEW_TYPES.includes(type) : cells[index]?.cell_type !== type || used.has(index)
    ) {
      throw new Error(
        `"[cell ${number}: ${type}]" is not a heading to write, so nothing was written. Leave the headings as they ` +
          'are, and begin a new cell with "[cell new: code]" or "[cell new: markdown]".',
      );
    }

    used.add(index ?? -1);
    sections.push({ index, type, source: body.replace(/^\r?\n/, '').replace(/\n$/, '') });
  }

  return sections;
}

function linesOf(source: string): string[] {
  return source.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** The line break and indentation before a position. Empty in a file that is all on one line. */
function breakBefore(text: string, offset: number): string {
  const start = text.lastIndexOf('\n', offset);

  return start === -1
    ? ''
    : (text[start - 1] === '\r' ? '\r' : '') + (/^\n[ \t]*/.exec(text.slice(start, offset))?.[0] ?? '');
}

class Writer {
  /** One level of indentation. */
  private readonly step: string;

  constructor(
    private readonly text: string,
    private readonly list: Node,
  ) {
    this.step = breakBefore(text, list.offset).replace(/^\r?\n/, '');
  }

  raw({ offset, length }: Node): string {
    return this.text.slice(offset, offset + length);
  }

  withSource(cell: Node, source: string): string {
    const node = findNodeAtLocation(cell, ['source']) ?? cell;
    // A line that stays keeps its own escapes.
    const spellings = new Map(node.children?.map((line) => [line.value, this.raw(line)]));
    const lines = linesOf(source).map((line) => spellings.get(line) ?? JSON.stringify(line));
    const value = node.type === 'string' ? JSON.stringify(source) : this.array(node, lines);
    const start = node.offset - cell.offset;

    return this.raw(cell).slice(0, start) + value + this.raw(cell).slice(start + node.length);
  }

  newCell({ type, source }: Section, hasId: boolean): string {
    const isCode = type === 'code';
    const cell = {
      cell_type: type,
      execution_count: isCode ? null : undefined,
      id: hasId ? randomBytes(4).toString('hex') : undefined,
      metadata: {},
      outputs: isCode ? [] : undefined,
      source: linesOf(source),
    };

    return JSON.stringify(cell, null, this.step).replaceAll(
      '\n',
      breakBefore(this.text, this.list.offset) + this.step,
    );
  }

  /** An array in the place of `node`, spaced as that one is. */
  array(node: Node, items: string[]): string {
    const [first, second] = node.children ?? [];
    const last = node.children?.at(-1);
    const outer = breakBefore(this.text, node.offset);
    const opening = first ? this.text.slice(node.offset + 1, first.offset) : outer + this.step;
    const between =
      first && second ? this.text.slice(first.offset + first.length, second.offset) : `,${opening}`;
    const closing = last ? this.text.slice(last.offset + last.length, node.offset + node.length - 1) : outer;

    return items.length === 0 ? '[]' : `[${opening}${items.join(between)}${closing}]`;
  }
}

export function patchNotebook(
  text: string,
  { cells, nbformat_minor = 0 }: Notebook,
  edits: Edit[],
): NotebookPatch {
  const tree = parseTree(text.replace(/^\ufeff/, ' '));
  const list = tree && findNodeAtLocation(tree, ['cells']);

  if (!list || cells.some(({ source }) => HEADING.test(source))) {
    throw new Error(
      'A cell holds a line that reads as a heading. Read and patch the JSON, with encoding "utf-8".',
    );
  }

  const before = cells.map((cell, index) => `${headingOf(cell, index)}\n${cell.source}\n`).join('');
  const after = applyEdits(Buffer.from(before), edits).bytes.toString();
  const writer = new Writer(text, list);
  const changed: number[] = [];

  const items = sectionsOf(after, cells).map((section, position) => {
    const node = list.children?.[section.index ?? -1];

    if (node && cells[section.index ?? -1]?.source === section.source) {
      return writer.raw(node);
    }

    changed.push(position + 1);

    return node
      ? writer.withSource(node, section.source)
      : writer.newCell(section, nbformat_minor >= MINOR_WITH_IDS);
  });

  return {
    text: text.slice(0, list.offset) + writer.array(list, items) + text.slice(list.offset + list.length),
    sources: { before, after },
    changed,
  };
}
