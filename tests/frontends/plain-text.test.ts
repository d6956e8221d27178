import fc from 'fast-check';
import { expect, test } from 'vitest';
import { plainText } from '../../src/frontends/plain-text.ts';

test.each([
  ['colours', '\x1b[1;31mred\x1b[0m', 'red'],
  ['cursor movement and clearing', 'a\x1b[2J\x1b[H\x1bc\x9b3Ab', 'ab'],
  ['a title and a link', '\x1b]0;title\x07\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\', 'link'],
  ['carriage returns, bells and backspaces', 'one\r\ntwo\x07\b', 'one\ntwo'],
  ['only the start of a title that never ends', '\x1b]kept', 'kept'],
  ['nothing from tabs, newlines and wide text', '가\t🍌\n', '가\t🍌\n'],
])('strips %s', (_name, text, expected) => {
  expect(plainText(text)).toBe(expected);
});

test('leaves no control character, wherever a stream is cut', () => {
  const piece = fc.string({ unit: fc.constantFrom(...'\x1b\x9b\x07\r[]\\0;2Jm') });

  fc.assert(
    fc.property(piece, piece, (first, second) => !/\p{Cc}/u.test(plainText(first) + plainText(second))),
    { seed: 1 },
  );
});
