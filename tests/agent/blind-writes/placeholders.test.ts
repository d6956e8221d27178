import { expect, test } from 'vitest';
import { elisionIn } from '../../../src/agent/pipeline/blind-writes/elision.ts';
import { patch, read, write } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { runSteps } from '../../tools/steps.ts';
import { heredoc, startChat } from './chat.ts';

const functions = (from: number, to: number) =>
  Array.from(
    { length: to - from + 1 },
    (_, index) => `function f${from + index}() {\n  return ${from + index};\n}\n`,
  ).join('\n');
const CODE = functions(1, 10);
const numbered = (text: string, gap = '\t', first = 1) =>
  `${text
    .trimEnd()
    .split('\n')
    .map((line, index) => `${first + index}${gap}${line}`)
    .join('\n')}\n`;
const found = (before: string, after: string, name = 'a.js') =>
  elisionIn({ path: name, name, before, after });

test('elided code and line numbers are refused through every route, and the file stays whole', async () => {
  const machine = createMachine({ 'a.js': CODE });
  const elided = `${functions(1, 2)}\n// ... rest of the code unchanged\n`;
  const { results } = await runSteps(machine, [
    read('a.js'),
    write('a.js', elided),
    heredoc('a.js', elided),
    patch('a.js', functions(3, 10), '// ... rest of the code unchanged\n'),
    write('a.js', numbered(CODE)),
    heredoc('a.js', numbered(CODE)),
    patch('a.js', '  return 1;', '2\t  return 100;'),
  ]);

  expect(results.slice(1, 4)).toEqual(
    Array(3).fill(expect.stringContaining('"// ... rest of the code unchanged"')),
  );
  expect(results.slice(4)).toEqual(
    Array(3).fill(expect.stringContaining('line numbers that read_file adds')),
  );
  expect(machine.read('a.js')).toBe(CODE);
});

test.each([
  '// ... existing code ...',
  '# ... rest of the file remains the same',
  '/* … other functions … */',
  '<!-- rest of the template unchanged -->',
  '{/* ...existing components... */}',
  '-- remaining functions omitted',
  '; (rest unchanged)',
  '% everything else stays the same',
  '(* previous definitions here *)',
  "' Rest of the module as before",
  'REM ... same as before',
  '""" ... (8 more functions) """',
  '[Rest of the document unchanged]',
  '(omitted for brevity)',
  '// Keep all existing methods',
  '// f3 through f10 are unchanged',
  '// Rest of your code goes here',
  '// ...',
  '...',
  '// ... f3 to f10 ...',
  '# ... 나머지 코드 동일',
  '// ……其余代码不变',
  'function f3() { /* unchanged */ }',
  'pass  # ... existing implementation',
  '[Lines 1-7 of 39. Continue with offset 8.]',
])('%s in place of code is a placeholder', (line) => {
  expect(found(CODE, `${functions(1, 2)}\n${line}\n`)).toBe(line);
  expect(found(CODE, `${functions(1, 1)}\n  ${line}\r\n${functions(10, 10)}`)).toBe(line);
});

test('a placeholder is found when the file grows, far from the loss, and for small bodies', () => {
  expect(found(CODE, `${functions(6, 10)}// ... rest unchanged\n`)).toBeDefined();
  expect(found(CODE, `// ... existing code ...\n${functions(11, 40)}`)).toBeDefined();
  expect(found(CODE, CODE.replace(/return [2-9];/g, '// ... unchanged'))).toBeDefined();
  expect(found(CODE, CODE.replace('return 2;', '// ... existing code ...'))).toBeDefined();
});

test.each([
  'const { a, ...rest } = options;',
  '...rest,',
  'function log(...args) {}',
  "console.log('Loading...');",
  "throw new Error('The rest of the file is unchanged');",
  '// Wait for the server...',
  '// Handles 1, 2, ... n in order',
  '// The rest of the file is read lazily, when a caller asks.',
  '// Returns the input unchanged when it is empty.',
  '// Remove existing entries first',
  'And so the story went on...',
  'x = data[..., 0]',
])('%s is no placeholder, even where code is deleted', (line) => {
  expect(found(CODE, `${functions(1, 2)}\n${line}\n`)).toBeUndefined();
});

test('such words are free where nothing is lost, or where they are syntax', () => {
  const remark = '// ... rest of the code unchanged\n';
  const python = 'def f():\n    a = 1\n    b = 2\n    c = 3\n    return a\n';

  expect(found('', remark)).toBeUndefined();
  expect(found(CODE, CODE + remark)).toBeUndefined();
  expect(found(remark + CODE, remark + functions(1, 2))).toBeUndefined();
  expect(found(python, 'def f():\n    ...\n', 'a.py')).toBeUndefined();
  expect(found('a: 1\nb: 2\nc: 3\nd: 4\n', 'a: 1\n...\n', 'a.yml')).toBeUndefined();
});

test('numbering is refused in a copy, a part, another style and a table that was read', async () => {
  const notes = 'alpha\n\nbeta\ngamma\n';
  const table = 'id\tname\n1\tAda\n2\tLin\n';
  const { turn } = await startChat({ 'a.js': CODE, 'notes.txt': notes, 't.tsv': table });

  await turn([[read('a.js'), read('notes.txt'), read('t.tsv')]]);

  for (const call of [
    write('copy.txt', numbered(notes)),
    write('notes.txt', numbered(`title\n${notes}`)),
    write('a.js', numbered(CODE, ': ')),
    write('a.js', numbered(CODE).replace(/^/gm, '    ')),
    write('t.tsv', numbered(table)),
    patch('notes.txt', 'beta\ngamma\n', numbered('beta\ndelta\n', '\t', 3)),
  ]) {
    expect(await turn([call]), JSON.stringify(call)).toContain('line numbers');
  }
});

test('a real numbered table or list is written', async () => {
  const { turn } = await startChat({ 'names.txt': 'Ada\nLin\n', 'rank.txt': '1\tAda\n2\tLin\n' });

  await turn([[read('names.txt'), read('rank.txt')]]);

  for (const call of [
    write('months.txt', numbered('January\nFebruary\nMarch\n')),
    write('names.tsv', numbered('Ada\nLin\n')),
    write('rank.txt', numbered('Ada\nLin\nMax\n')),
    patch('rank.txt', '3\tMax\n', '3\tMax\n4\tUma\n'),
    write('names.txt', '1. Ada\n2. Lin\n'),
    write('data.py', 'ROWS = """\n1\tone\n2\ttwo\n"""\n'),
    write('counts.json', '1\n'),
  ]) {
    expect(await turn([call]), JSON.stringify(call)).toMatch(/^(Created|Replaced|Patched)/);
  }
});

test.each([
  ['# (other functions stay as they were)', true],
  ['# f1 through f11 are not repeated in this answer', true],
  ['# keep what you had below this point', true],
  ['# The other functions have moved to maths.py.', false],
  ['# Keep this the same as the server.\nLIMIT = 3', false],
])('%j in place of many lines, in whatever words, is a placeholder: %s', (remark, isPlaceholder) => {
  const functions = Array.from({ length: 12 }, (_, index) => `def f${index}(x):\n    return x + ${index}\n`);
  const after = `${functions[0]}\n${remark}\n`;

  expect(elisionIn({ name: 'a.py', before: functions.join('\n'), after }) !== undefined).toBe(isPlaceholder);
});
