import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plainText } from '../../../src/frontends/plain-text.ts';
import { MarkdownFormat } from '../../../src/frontends/tui/conversation/markdown.ts';
import { TextStream } from '../../../src/frontends/tui/conversation/text-stream.ts';
import { Theme } from '../../../src/frontends/tui/display/theme.ts';
import { Transcript } from '../../../src/frontends/tui/display/transcript.ts';

const PROSE = [
  '# 제목',
  '',
  'a **bold** 🍌 日本語 \x1b[31mred',
  '- item',
  '  1. nested',
  '> quote',
  '[1]: note',
];
const BLOCKS = [...PROSE, '```ts', 'const a = `', '```', '| a | b |', '|---|---|', '    indented'];

const textFrom = (lines: string[]) => fc.array(fc.constantFrom(...lines)).map((picked) => picked.join('\n'));

function startStream(width: number) {
  const printed: string[] = [];
  const theme = new Theme({});
  const transcript = new Transcript({ width, print: (lines) => printed.push(...lines) }, theme);

  return { printed, stream: new TextStream(transcript, new MarkdownFormat(theme)) };
}

function draw(deltas: Iterable<string>, width = 60) {
  const { printed, stream } = startStream(width);

  for (const delta of deltas) {
    stream.push(delta);
  }

  stream.finish();

  return printed.map(plainText);
}

test('a reply reads the same streamed a character at a time as it does whole', () => {
  fc.assert(
    fc.property(textFrom(BLOCKS), (text) => {
      expect(draw(text)).toEqual(draw([text]));
    }),
    { seed: 1 },
  );
});

test('wide characters never push prose past the edge of the window', () => {
  fc.assert(
    fc.property(textFrom(PROSE), fc.integer({ min: 20, max: 200 }), (text, width) =>
      draw([text], width).every((line) => visibleWidth(line) <= width),
    ),
    { seed: 1 },
  );
});

test.each([
  ['paragraph', '', 'words on a line\n'],
  ['line', '', 'words with no end '],
  ['list', '', '- an item\n'],
  ['code block', '```ts\n', 'const a = 1;\n'],
  ['table', '| a |\n|---|\n', '| row |\n'],
])('only a bounded part of an endless %s is left to redraw', (_name, start, delta) => {
  const { printed, stream } = startStream(60);

  stream.push(start + delta.repeat(1000));

  expect(stream.render(60).length).toBeLessThan(130);
  expect(printed.length).toBeGreaterThan(200);
});

test("a link's definition is shown, since the link cannot be joined to it", () => {
  expect(draw(['See [1].\n\n[1]: notes.md'])).toEqual(['', '  See [1].', '', '  [1]: notes.md']);
});
