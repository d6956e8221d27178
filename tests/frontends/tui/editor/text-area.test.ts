import { CURSOR_MARKER } from '@earendil-works/pi-tui/dist/tui.js';
import { visibleWidth } from '@earendil-works/pi-tui/dist/utils.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Theme } from '../../../../src/frontends/tui/display/theme.ts';
import { TextArea } from '../../../../src/frontends/tui/editor/text-area.ts';
import { KEYS } from '../../../support/terminal.ts';

const UNDO = '\x1f';
const TEXT = [
  'a',
  ' ',
  '한',
  '👍🏽',
  'e\u0301',
  '\n',
  '\x1b[200~\tx\x1b[201~',
  `\x1b[200~${'😀 y'.repeat(700)}\x1b[201~`,
];
const EDITS = [
  KEYS.up,
  KEYS.down,
  KEYS.left,
  KEYS.backspace,
  KEYS.ctrlU,
  '\x17',
  '\x0b',
  '\x19',
  '\x01',
  '\t',
];

function typed(keys: string[], width = 40) {
  const area = new TextArea(new Theme({}));
  const draw = () => area.render({ width, height: 5, marker: '› ', focused: true });

  for (const key of keys) {
    draw();
    area.handleInput(key);
  }

  return { area, rows: draw() };
}

test('whatever is typed, rows fit the width, the caret shows once and undo returns to the start', () => {
  const keys = fc.array(fc.constantFrom(...TEXT, ...EDITS), { maxLength: 30 });

  fc.assert(
    fc.property(keys, fc.integer({ min: 8, max: 200 }), (pressed, width) => {
      const { area, rows } = typed(pressed, width);

      expect(Math.max(...rows.map(visibleWidth))).toBeLessThanOrEqual(width);
      expect(rows.join('').split(CURSOR_MARKER)).toHaveLength(2);
      expect(area.text).not.toMatch(/\p{Surrogate}|\p{Private_Use}/u);

      for (const _ of pressed) {
        area.handleInput(UNDO);
      }

      expect(area.text).toBe('');
    }),
    { seed: 5, numRuns: 150 },
  );
});

test('the cursor keeps its column across wide text and a short line', () => {
  expect(typed([...'한글한글\nx\nabcd', KEYS.up, KEYS.up, '|']).area.text).toBe('한글|한글\nx\nabcd');
});

test('a word that is erased can be put back elsewhere', () => {
  expect(typed([...'one two', '\x17', '\x01', '\x19']).area.text).toBe('twoone ');
});

test('lines wrap at spaces, even in a window too narrow for a wide character', () => {
  expect(typed([...'one two three'], 12).rows).toEqual(['› one two ', `  three${CURSOR_MARKER}`]);
  expect(typed([...'한글'], 1).rows).toEqual(['› 한', `  글${CURSOR_MARKER}`]);
});
