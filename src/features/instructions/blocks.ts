/** The hash-marked blocks in which `BANANA.md` holds copies of other tools' instruction files. */

const MARKER = /^<!-- (\/?)banana-code:imported-instructions (\S+)(?: sha256:([0-9a-f]{64}))? -->[ \t]*$/gm;
const MARKER_START = /^<!-- \/?banana-code:/gm;

export interface Block {
  source: string;
  hash: string;
  start: number;
  end: number;
}

/** A marker without its partner is plain text, so a damaged block never swallows what the user wrote after it. */
export function blocksIn(text: string): Block[] {
  const markers = [...text.matchAll(MARKER)];

  return markers.flatMap((opening, index) => {
    const [, , source = '', hash] = opening;
    const closing = markers[index + 1];

    return hash && closing?.[1] && closing[2] === source
      ? { source, hash, start: opening.index, end: closing.index + closing[0].length }
      : [];
  });
}

export function formatBlock(source: string, hash: string, content: string): string {
  return [
    `<!-- banana-code:imported-instructions ${source} sha256:${hash} -->\n## Imported from ${source}`,
    // Indented, a marker that the source quotes cannot end the block.
    content.trim().replace(MARKER_START, ' $&'),
    `<!-- /banana-code:imported-instructions ${source} -->`,
  ].join('\n\n');
}

export function lineEndOf(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}

/** Adds a passage after a blank line, in the text's own line ends. */
export function append(text: string, passage: string): string {
  const gap = text.trim() === '' || /\n\r?\n$/.test(text) ? '' : text.endsWith('\n') ? '\n' : '\n\n';

  return text + `${gap}${passage}\n`.replaceAll('\n', lineEndOf(text));
}

/** Takes blocks out, each with the blank line that set it apart. */
export function withoutBlocks(text: string, blocks: readonly Pick<Block, 'start' | 'end'>[]): string {
  return blocks.reduceRight((rest, { start, end }) => {
    const before = rest.slice(0, start);
    const after = rest.slice(end).replace(/^(\r?\n){1,2}/, '');

    return after === '' ? before.replace(/(?<=\n)\r?\n$/, '') : before + after;
  }, text);
}
