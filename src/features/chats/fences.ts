/** The fenced code blocks of Markdown. */

/** A fence may follow the indentation and marker of a list item. */
const OPENING = /^(\s*(?:[-*+]\s+|\d+[.)]\s+)?)(`{3,}(?=[^`]*$)|~{3,})/;
/** A fence that is indented further than its opening by more than this is part of the code. */
const MAX_EXTRA_INDENT = 3;

interface CodeBlock {
  indent: number;
  fence: string;
  lines: string[];
  isClosed: boolean;
}

function indentOf(line: string): number {
  return line.length - line.trimStart().length;
}

function closes(line: string, { indent, fence }: CodeBlock): boolean {
  const text = line.trim();

  return text.startsWith(fence) && /^(`+|~+)$/.test(text) && indentOf(line) <= indent + MAX_EXTRA_INDENT;
}

function blocksOf(markdown: string): CodeBlock[] {
  const blocks: CodeBlock[] = [];

  for (const line of markdown.split(/\r?\n/)) {
    const last = blocks.at(-1);

    if (!last || last.isClosed) {
      const [, lead = '', fence] = OPENING.exec(line) ?? [];

      blocks.push(...(fence ? [{ indent: lead.length, fence, lines: [], isClosed: false }] : []));
    } else if (closes(line, last)) {
      last.isClosed = true;
    } else {
      last.lines.push(line.slice(Math.min(last.indent, indentOf(line))));
    }
  }

  return blocks;
}

export function lastCodeBlock(markdown: string): string | undefined {
  return blocksOf(markdown).at(-1)?.lines.join('\n');
}

/** A reply that was cut short inside a block would turn all that follows it into code. */
export function withFencesClosed(markdown: string): string {
  const last = blocksOf(markdown).at(-1);

  return last && !last.isClosed ? `${markdown}\n${' '.repeat(last.indent)}${last.fence}` : markdown;
}
