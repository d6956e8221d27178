import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyEdits } from '../../../src/tools/edit/apply-edits.ts';

const SETTINGS = { seed: 2, numRuns: 500 };

const from = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 20 });
const text = from('a', 'b', ' ', '\t', '\n', '"', '“', '—', 'à', '😀', '$&', '\\');
const apply = (source, oldText, newText, occurrence?) =>
  applyEdits(Buffer.from(source), [{ oldText, newText, occurrence }]).bytes;

test('replacing every exact match agrees with split and join, under either line ending', () => {
  const property = fc.property(
    text,
    text,
    text,
    text,
    fc.constantFrom('\n', '\r\n'),
    (before, old, after, fresh, ending) => {
      fc.pre(old !== '');

      const source = `${before}${old}${after}\n`;
      const ended = (lines) => lines.replaceAll('\n', ending);

      expect(apply(ended(source), old, fresh, 0).toString()).toBe(ended(source.split(old).join(fresh)));
    },
  );

  fc.assert(property, SETTINGS);
});

test('any bytes around a match come back identical', () => {
  const bytes = fc.uint8Array().map((array) => Buffer.from(array));
  const property = fc.property(bytes, bytes, (before, after) => {
    const around = (middle) => Buffer.concat([before, Buffer.from(` ${middle} `), after]);

    expect(apply(around('<the old text>'), '<the old text>', 'new')).toEqual(around('new'));
  });

  fc.assert(property, SETTINGS);
});

test('an edit that repeats its old text changes no byte, on whichever rung it matches', () => {
  const line = fc.record({
    depth: fc.nat(3),
    body: from('a', '“', '’', '—', '"', 'à'),
    end: fc.constantFrom('\n', '\r\n', ' \n', '\t\r\n'),
  });
  const property = fc.property(
    fc.array(line, { minLength: 1 }),
    fc.constantFrom('\t', '  '),
    fc.boolean(),
    (lines, unit, folds) => {
      const plain = (body) =>
        folds ? body.replaceAll('“', '"').replaceAll('’', "'").replaceAll('—', '-') : body;
      const source = lines
        .map(({ depth, body, end }, index) => `${'\t'.repeat(depth)}<${index}${body}>${end}`)
        .join('');
      const old = lines
        .map(({ depth, body }, index) => `${unit.repeat(depth)}<${index}${plain(body)}>`)
        .join('\n');

      expect(apply(source, old, old).toString()).toBe(source);
    },
  );

  fc.assert(property, SETTINGS);
});

test('an edit written in any indentation gives the file that it would in the right one', () => {
  const unit = fc.constantFrom('\t', '  ', '   ', '    ');
  const depths = fc.array(fc.nat(4), { maxLength: 6 });
  const property = fc.property(
    unit,
    unit,
    fc.nat(3),
    depths,
    depths,
    (fileUnit, modelUnit, shift, old, fresh) => {
      const block = (levels, name, indent, base) =>
        [0, 1, ...levels, 0]
          .map((level, index) => `${indent.repeat(base + level)}${name}${index};`)
          .join('\n');
      const file = (levels, name) => `top\n${block(levels, name, fileUnit, shift)}\nbottom\n`;
      const result = apply(
        file(old, 'old'),
        block(old, 'old', modelUnit, 0),
        block(fresh, 'new', modelUnit, 0),
      );

      expect(result.toString()).toBe(file(fresh, 'new'));
    },
  );

  fc.assert(property, SETTINGS);
});

test('whatever the edit, it is refused with a reason or alters only its own lines', () => {
  let applied = 0;
  const property = fc.property(text, text, text, (middle, noise, fresh) => {
    const old = middle.replaceAll('\t', noise.length % 2 ? '  ' : '\t').replaceAll('“', '"');
    let result: string;

    try {
      result = apply(`TOP \r\n<${middle}>\nBOTTOM\t`, `<${old}>`, fresh).toString();
    } catch (error) {
      expect(error.message).toMatch(/not found|fitted safely/);

      return;
    }

    const visible = (lines) => lines.replace(/\s/g, '').replaceAll('“', '"');

    applied += 1;
    expect(result).toMatch(/^TOP \r\n[^\ufffd]*\nBOTTOM\t$/);
    expect(visible(result)).toBe(visible(`TOP${fresh}BOTTOM`));
  });

  fc.assert(property, SETTINGS);
  expect(applied).toBeGreaterThan(SETTINGS.numRuns / 2);
});

test('text that occurs twice is always refused', () => {
  const property = fc.property(text, text, (old, between) => {
    fc.pre(old !== '');
    expect(() => apply(old + between + old, old, 'new')).toThrow(/matches \d+ times/);
  });

  fc.assert(property, SETTINGS);
});
