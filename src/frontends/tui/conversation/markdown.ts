import { Markdown, type MarkdownTheme } from '@earendil-works/pi-tui/dist/components/markdown.js';
import { INDENT, widthBeside } from '../display/layout.ts';
import type { Theme } from '../display/theme.ts';
import { highlight } from './highlight.ts';
import type { LineFormat } from './text-stream.ts';

/** Longer blocks are printed in parts. A table is given more room, as each part repeats its header. */
const MAX_BLOCK_LINES = 16;
const MAX_BLOCK_LENGTH = 2000;
const MAX_TABLE_LINES = 60;
/** How far back the highlighter looks for the start of a comment or string. */
const CODE_CONTEXT_LINES = 40;

const FENCE = /^ *(`{3,}(?=[^`]*$)|~{3,}) *([\w+#-]*)/;
const LIST_ITEM = /^ *(?:[-*+]|\d{1,9}[.)]) /;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ |:-]+$/;
const LINK_DEFINITION = /^( *\[[^\]]+\]):/;

interface Fence {
  marker: string;
  language: string;
  /** The latest lines, of which the last `unprinted` are new. */
  lines: string[];
  unprinted: number;
}

function markdownTheme(theme: Theme): MarkdownTheme {
  const { accent, code, muted, bold, italic, strikethrough, underline } = theme;

  return {
    heading: accent,
    link: code,
    linkUrl: muted,
    code,
    codeBlock: String,
    codeBlockBorder: muted,
    quote: muted,
    quoteBorder: muted,
    hr: muted,
    listBullet: accent,
    bold,
    italic,
    strikethrough,
    underline,
  };
}

function closes(fence: Fence, line: string): boolean {
  const text = line.trim();

  return text.startsWith(fence.marker) && new Set(text).size === 1;
}

/** Draws Markdown a block at a time: a paragraph, list item or table when it ends, and code by the line. */
export class MarkdownFormat implements LineFormat {
  private block: string[] = [];
  private fence: Fence | undefined;
  private inList = false;

  constructor(private readonly theme: Theme) {}

  take(lines: string[], width: number): string[] {
    const drawn = lines.flatMap((line) =>
      this.fence ? this.takeCode(this.fence, line) : this.takeProse(line, width),
    );

    return this.fence ? [...drawn, ...this.flushCode(this.fence)] : drawn;
  }

  preview(partial: string, width: number): string[] {
    if (!this.fence) {
      return this.drawBlock([...this.block, partial], width);
    }

    if (closes(this.fence, partial)) {
      return [INDENT + this.theme.muted(partial)];
    }

    return partial === '' ? [] : this.drawCode([...this.fence.lines, partial], 1, this.fence.language);
  }

  private takeProse(line: string, width: number): string[] {
    if (line.trim() === '') {
      return [...this.flushBlock(width), ''];
    }

    const [, marker, language = ''] = FENCE.exec(line) ?? [];

    if (marker) {
      this.fence = { marker, language, lines: [], unprinted: 0 };

      return [...this.flushBlock(width), INDENT + this.theme.muted(line)];
    }

    const startsItem = LIST_ITEM.test(line);
    const drawn = startsItem ? this.flushBlock(width) : this.flushLongBlock(width);

    if (this.block.length === 0) {
      this.inList = startsItem || (this.inList && line.startsWith(' '));
    }

    this.block.push(line);

    return drawn;
  }

  private flushLongBlock(width: number): string[] {
    const rule = this.block.findIndex((line) => TABLE_RULE.test(line));
    const header = rule > 0 ? this.block.slice(rule - 1, rule + 1) : [];
    const isLong =
      rule > 0
        ? this.block.length >= MAX_TABLE_LINES
        : this.block.length >= MAX_BLOCK_LINES || this.block.join('').length >= MAX_BLOCK_LENGTH;

    if (!isLong) {
      return [];
    }

    const drawn = this.flushBlock(width);

    this.block = header;

    return drawn;
  }

  private flushBlock(width: number): string[] {
    return this.drawBlock(this.block.splice(0), width);
  }

  private drawBlock(lines: string[], width: number): string[] {
    // Apart from its list, a nested block would be taken for indented code.
    const depth = this.inList ? Math.max(0, lines[0]?.search(/\S/) ?? 0) : 0;
    const nesting = new RegExp(`^ {0,${depth}}`);
    const margin = INDENT + ' '.repeat(depth);

    // A link's definition is shown as text, since the link itself is in another block.
    const source = lines
      .map((line) => line.replace(nesting, '').replace(LINK_DEFINITION, '$1\\:'))
      .join('\n');
    const markdown = new Markdown(source.trimEnd(), 0, 0, markdownTheme(this.theme), undefined, {
      preserveOrderedListMarkers: true,
      renderLatex: false,
    });

    return markdown.render(widthBeside(margin, width)).map((line) => (margin + line).trimEnd());
  }

  private takeCode(fence: Fence, line: string): string[] {
    if (closes(fence, line)) {
      this.fence = undefined;

      return [...this.flushCode(fence), INDENT + this.theme.muted(line)];
    }

    fence.lines.push(line);
    fence.unprinted += 1;

    return [];
  }

  private flushCode(fence: Fence): string[] {
    const drawn = this.drawCode(fence.lines, fence.unprinted, fence.language);

    fence.lines = fence.lines.slice(-CODE_CONTEXT_LINES);
    fence.unprinted = 0;

    return drawn;
  }

  /** The last `count` lines. They are left for the terminal to wrap, so that a long one is copied whole. */
  private drawCode(lines: string[], count: number, language: string): string[] {
    if (count === 0) {
      return [];
    }

    return highlight(lines, language, this.theme)
      .slice(-count)
      .map((line) => INDENT + line);
  }
}
