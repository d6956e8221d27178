/** Divides a change into parts that a model can read. Every line is in one of them. */
import { cutAt } from '../../platform/cut.ts';
import type { FileDiff } from '../changes/index.ts';

export interface Part {
  paths: string[];
  text: string;
}

/** A file's lines, each after its number in the new file. A removed line has none, unless the whole file is gone. */
export function numberedLines(file: FileDiff, show: (lines: string[]) => string[]): string[] {
  return file.hunks.flatMap(({ header, oldOffset, newOffset, lines }) => {
    let number = file.after ? newOffset : oldOffset;

    return [header].concat(
      show(lines).map((line) => {
        const isCounted = line.startsWith(' ') || line.startsWith(file.after ? '+' : '-');

        number += isCounted ? 1 : 0;

        return `${isCounted ? number : ''}\t${line}`;
      }),
    );
  });
}

function* inPieces(line: string, length: number): Generator<string> {
  let piece = cutAt(line, length);

  yield piece;

  for (let start = piece.length; start < line.length; start += piece.length) {
    piece = cutAt(line.slice(start, start + length), length) || line.slice(start, start + 1);

    yield `[the same line goes on] ${piece}`;
  }
}

/** A file stays in one part if any part can hold it. `size` is in characters. */
export function divide(
  files: readonly { path: string; heading: string; lines: string[] }[],
  size: number,
): Part[] {
  const parts: Part[] = [];

  for (const { path, heading, lines } of files) {
    const length = lines.reduce((sum, line) => sum + line.length + 1, heading.length + 2);
    let part = parts.at(-1);

    if (!part || part.text.length + length > size) {
      part = { paths: [], text: '' };
      parts.push(part);
    }

    part.paths.push(path);
    part.text += `\n${heading}\n`;

    for (const line of lines.flatMap((each) => [...inPieces(each, Math.floor(size / 2))])) {
      if (part.text.length + line.length >= size) {
        part = { paths: [path], text: `\n${heading}, continued\n` };
        parts.push(part);
      }

      part.text += `${line}\n`;
    }
  }

  return parts;
}
