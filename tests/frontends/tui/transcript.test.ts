import { expect, test } from 'vitest';
import { plainText } from '../../../src/frontends/plain-text.ts';
import { drawDiff, parseDiff } from '../../../src/frontends/tui/conversation/diff.ts';
import { Theme } from '../../../src/frontends/tui/display/theme.ts';
import { Transcript } from '../../../src/frontends/tui/display/transcript.ts';

test.each([
  ['one two three four five six', ['  one two three four', '  five six']],
  ['  ! one two three four five', ['    ! one two three four', '      five']],
  ['12. one two three four five', ['  12. one two three four', '      five']],
  ['/undo  one two three four five', ['  /undo  one two three', '         four five']],
  ['/a-very-long-name  one two', ['  /a-very-long-name  one', '  two']],
  ['one\n\n  two', ['  one', '', '    two']],
])('what runs over in %j lines up with the text above it', (text, rows) => {
  const printed: string[] = [];

  new Transcript({ width: 24, print: (lines) => printed.push(...lines) }, new Theme({})).text(text);

  expect(printed.slice(1).map((line) => plainText(line).trimEnd())).toEqual(rows);
});

test('a diff names each file, but for the one that its heading has named', () => {
  const diff = parseDiff('diff --git a/a.txt b/a.txt\n@@ -0,0 +1 @@\n+new\n');
  const drawnUnder = (subject: string) => plainText(drawDiff(diff, subject, new Theme({}), 40).join('\n'));

  expect(drawnUnder('a.txt')).toBe('  1 + new');
  expect(drawnUnder('a.txt, b.txt')).toContain('● a.txt');
});
