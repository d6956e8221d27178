import {
  chmodSync,
  linkSync,
  lstatSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from 'node:fs';
import { expect, test } from 'vitest';
import { createProject } from './project.ts';

const edit = (oldText, newText, occurrence?) => ({ oldText, newText, occurrence });

async function patch(content, ...edits) {
  const { call, bytes } = createProject({ file: content });
  const result = await call('patch_file', { filepath: 'file', edits });

  return { ...result, bytes: bytes('file'), after: bytes('file').toString() };
}

test.each([
  [
    'LF text matches a CRLF file, and new lines are CRLF',
    'a\r\nb\r\nc\r\n',
    'a\nb',
    'a\nx\ny',
    'a\r\nx\r\ny\r\nc\r\n',
  ],
  [
    'mixed endings and a missing final newline stay',
    'a\r\nb\nc\r\nd',
    'a\nb\nc',
    'a\nb\nC',
    'a\r\nb\nC\r\nd',
  ],
  ['a match can start and end on a line ending', 'a\r\nb\r\nc', '\nb\n', '\n', 'a\r\nc'],
  ['one BOM remains after an edit to line 1', '\ufeffa\nb', 'a', 'z', '\ufeffz\nb'],
  ['one BOM remains when the edit quotes it', '\ufeffa\nb', '\ufeffa', '\ufeffz', '\ufeffz\nb'],
  ['trailing whitespace on quoted lines stays', 'a  \nb\t\nc\n', 'a\nb\nc', 'a\nB\nc', 'a  \nB\nc\n'],
  ['a loose match does not double the next indent', 'a \n  b\n', 'a\n  ', 'x\n  ', 'x\n  b\n'],
  [
    'spaces match a tab-indented file, which is written with tabs',
    'f() {\n\tif (a) {\n\t\tb();\n\t}\n}\n',
    '  if (a) {\n    b();\n  }',
    '  if (a) {\n    if (c) {\n      b();\n    }\n  }',
    'f() {\n\tif (a) {\n\t\tif (c) {\n\t\t\tb();\n\t\t}\n\t}\n}\n',
  ],
  [
    'one line is enough to learn the indent',
    '\tb();\n',
    '    b();',
    '    if (a)\n        b();',
    '\tif (a)\n\t\tb();\n',
  ],
  [
    'tabs match a file indented with spaces',
    '  b();\n',
    '\tb();',
    '\tif (a)\n\t\tb();',
    '  if (a)\n    b();\n',
  ],
  [
    'a comment keeps its alignment',
    '\tb();\n',
    '  b();',
    '  /**\n   * B\n   */\n  b();',
    '\t/**\n\t * B\n\t */\n\tb();\n',
  ],
  [
    'text shifted left is shifted back',
    '    if a:\n      b\n',
    'if a:\n  b',
    'if a:\n  b\nc',
    '    if a:\n      b\n    c\n',
  ],
  [
    'a first line may lack its indent',
    '\tx {\n\t\tb\n\t}\n',
    'x {\n    b\n  }',
    'y {\n    c\n  }',
    '\ty {\n\t\tc\n\t}\n',
  ],
  ['a line that moves up to the start keeps one indent', '\ta\n\tb\n', 'a\nb', 'b', '\tb\n'],
  [
    'a line that moves down from the start gains its indent',
    '\ta\n\tb\n',
    'a\nb',
    'z\na\nb',
    '\tz\n\ta\n\tb\n',
  ],
  [
    'curly quotes that an edit only quotes stay',
    '“a” — “hi” to Bob’s\n',
    `- "hi" to Bob's`,
    `- "ho" to Al's`,
    '“a” — “ho” to Al’s\n',
  ],
  ['quotes can be straightened', 'say “hi”\n', '“hi”', '"hi"', 'say "hi"\n'],
  ['quotes can be curled', 'say "hi"\n', '"hi"', '“hi”', 'say “hi”\n'],
  ['quotes can be changed through a loose match', 'say “hi”\n', '"hi"', "'hi'", "say 'hi'\n"],
  ['an exact match wins over looser ones', '"a"\n“a”\n', '"a"', 'b', 'b\n“a”\n'],
  [
    'a character that ends in the byte A0 is not whitespace',
    'voilà \nx',
    'voilà\nx',
    'voilà!\nx',
    'voilà!\nx',
  ],
])('%s', async (_, before, oldText, newText, after) => {
  expect(await patch(before, edit(oldText, newText))).toMatchObject({ isError: false, after });
});

test('dollar signs and backslashes are written literally, once or everywhere', async () => {
  const text = "$$ $& $' $` $1 \\n \\\\";

  expect((await patch('a b', edit('a', text))).after).toBe(`${text} b`);
  expect((await patch('a b a', edit('a', text, 0))).after).toBe(`${text} b ${text}`);
});

test('an edit that is sent again is told that its new text is there already', async () => {
  expect((await patch('retries: 4,', edit('retries: 2,', 'retries: 4,'))).text).toContain(
    'in the file already',
  );
  expect((await patch('retries: 3,', edit('retries: 2,', 'retries: 4,'))).text).not.toContain('already');
});

test('an edit that is listed twice in one call is made once', async () => {
  expect((await patch('retries: 2,', edit('2', '4'), edit('2', '4'))).after).toBe('retries: 4,');
  expect((await patch('retries: 2,', edit('2', '4'), edit('2', '5'))).after).toBe('retries: 2,');
});

test('an occurrence picks one match, and one past the last is refused', async () => {
  expect((await patch('a\na\na', edit('a', 'b', 2))).after).toBe('a\nb\na');
  expect((await patch('a\na', edit('a', 'b', 3))).text).toContain('no occurrence 3');
});

test('the result says where each edit is in the finished file, and what it overlooked', async () => {
  const { text } = await patch(
    'a\nb\n\tc\nb\n',
    edit('  c', '  C'),
    edit('a', '1\n2\n3'),
    edit('b', 'x\ny', 0),
  );

  expect(text).toMatch(
    /Edit 1: at line 6 \(matched ignoring indentation.*\nEdit 2: at lines 1-3.\nEdit 3: 2 places, at lines 4-5, 7-8/,
  );
});

test.each([
  ['two matches', 'x\na\nx\n', edit('x', 'y'), /2 times, at lines 1, 3/],
  ['overlapping matches', '}\n}\n}\n', edit('}\n}', '}'), /2 times, at lines 1, 2/],
  [
    'two loose matches',
    '\ta\n\t\ta\n',
    edit('  a', '  b'),
    /2 times when ignoring indentation, at lines 1, 2/,
  ],
  [
    'a miss',
    'top\n\tlet total = 1; \nend',
    edit('let totl = 1;', ''),
    /not found[\s\S]*\n2\t→let total = 1;·\n/,
  ],
  ['a miss with nothing near', 'abc', edit('xyz', ''), /Nothing in the file is like it/],
  ['copied line numbers', 'alpha\n', edit('1\talpha', ''), /Leave out the line numbers/],
  ['a trailing space that is not there', 'counter\n', edit('count ', 'n '), /not found/],
  [
    'different nesting',
    'if a:\n  b\n  c\n',
    edit('if a:\n    b\nc', 'if a:\n    b\nd'),
    /cannot be fitted safely/,
  ],
  ['empty old text', 'a', edit('', 'b'), /oldText is empty/],
  ['an edit that changes nothing', 'a', edit('a', 'a'), /as it is/],
  ['a UTF-16 file', Buffer.from('\ufeffa b', 'utf16le'), edit('a', 'c'), /UTF-16/],
  ['UTF-16 with no BOM', Buffer.from('a b', 'utf16le'), edit('a', 'c'), /binary/],
  ['other than ASCII for a Latin-1 file', Buffer.from('é a', 'latin1'), edit('a', 'ü'), /must be ASCII/],
  ['half of a GBK character', Buffer.from([0x81, 0x41, 0x0a]), edit('A', 'B'), /inside a character/],
])('nothing is written for %s', async (_, before, change, message) => {
  expect(await patch(before, change)).toMatchObject({
    isError: true,
    text: expect.stringMatching(message),
    bytes: Buffer.from(before),
  });
});

test.each([
  ['Latin-1', 'e9e8'],
  ['GBK', 'd6d0cec4'],
])('an ASCII edit keeps the other bytes of a %s file', async (_, hex) => {
  const around = (text) =>
    Buffer.concat([Buffer.from(hex, 'hex'), Buffer.from(text), Buffer.from(hex, 'hex')]);

  expect((await patch(around(' old '), edit('old', 'new'))).bytes).toEqual(around(' new '));
});

test('a failing edit is named, and the edits before it are not written', async () => {
  expect(await patch('a b', edit('a', 'x'), edit('q', 'y'))).toMatchObject({
    text: expect.stringContaining('Edit 2 of 2 failed'),
    after: 'a b',
  });
});

test('two patches of one file, prepared and run together, both land', async () => {
  const { call, read } = createProject({ file: 'a\nb\n' });

  await Promise.all(
    ['a', 'b'].map((old) => call('patch_file', { filepath: 'file', edits: [edit(old, `${old}!`)] })),
  );
  expect(read('file')).toBe('a!\nb!\n');
});

test('drift is mentioned when bytes changed and not when only the time did, and stays unseen', async () => {
  const { call, path, read, write } = createProject({ file: 'a\nb\n' });
  const change = (...edits) => call('patch_file', { filepath: 'file', edits });

  await call('read_file', { filepath: 'file' });
  utimesSync(path('file'), 1, 1);
  expect((await change(edit('a', 'A'))).text).not.toContain('not seen');

  write({ file: 'A\nb\nuser\n' });
  expect((await change(edit('b', 'B'))).text).toContain('not seen');
  expect((await change(edit('B', 'C'))).text).toContain('not seen');
  expect(read('file')).toBe('A\nC\nuser\n');
});

test('a save during approval survives, and stops an edit that is no longer sure of its place', async () => {
  const { prepare, read, write } = createProject({ file: 'a\nb\n' });
  const changes = [edit('a', 'A'), edit('b', 'B'), edit('b', 'B', 1)];
  const [unique, doubled, counted] = await Promise.all(
    changes.map((change) => prepare('patch_file', { filepath: 'file', edits: [change] })),
  );

  write({ file: 'b\na\nb\n' });
  expect((await unique.run()).text).toContain('not seen');
  expect((await doubled.run()).text).toContain('2 times');
  expect((await counted.run()).text).toContain('while approval was pending');
  expect(read('file')).toBe('b\nA\nb\n');
});

test('mode and symlink survive, and the preview and effect name the real file', async () => {
  const { prepare, path, read } = createProject({ 'bin/run': 'a\n' });

  chmodSync(path('bin/run'), 0o751);
  symlinkSync('bin/run', path('link'));

  const call = await prepare('patch_file', { filepath: 'link', edits: [edit('a', 'b')] });

  expect(call.effects).toEqual([{ kind: 'write', path: path('bin/run') }]);
  expect(call.preview).toEqual({
    subject: 'bin/run',
    diff: '--- bin/run\n+++ bin/run\n@@ -1,1 +1,1 @@\n-a\n+b\n',
  });
  expect(read('link')).toBe('a\n');
  await call.run();
  expect(read('link')).toBe('b\n');
  expect(lstatSync(path('link')).isSymbolicLink()).toBe(true);
  expect(statSync(path('bin/run')).mode & 0o777).toBe(0o751);
  expect(readdirSync(path('bin'))).toEqual(['run']);
});

test('a path that became a symlink during approval is not followed', async () => {
  const { prepare, path, read } = createProject({ file: 'a', other: 'a' });
  const call = await prepare('patch_file', { filepath: 'file', edits: [edit('a', 'b')] });

  rmSync(path('file'));
  symlinkSync('other', path('file'));
  expect((await call.run()).text).toContain('another place');
  expect(read('other')).toBe('a');
});

test('other hard links keep the old content, and a read-only file is refused', async () => {
  const { call, path, read } = createProject({ file: 'a' });

  linkSync(path('file'), path('store'));
  expect((await call('patch_file', { filepath: 'file', edits: [edit('a', 'b')] })).text).toContain(
    'hard links',
  );
  chmodSync(path('store'), 0o444);
  expect((await call('patch_file', { filepath: 'store', edits: [edit('a', 'c')] })).text).toContain(
    'read-only',
  );
  expect([read('file'), read('store')]).toEqual(['b', 'a']);
});

test('the result gives the lines that each edit covers in the finished file', async () => {
  const { call } = createProject({ 'a.txt': 'a\nb\nc\nb\n' });
  const edits = [
    { oldText: 'c\n', newText: 'c1\nc2\nc3\n' },
    { oldText: 'b', newText: 'b1\nb2', occurrence: 0 },
  ];

  expect((await call('patch_file', { filepath: 'a.txt', edits })).text).toBe(
    'Patched a.txt.\nEdit 1: at lines 4-6.\nEdit 2: 2 places, at lines 2-3, 7-8.',
  );
});

test.each([
  [
    'sum(items) {\n  return items.lenght;',
    'line 2: it has `return items.lenght;` where line 3 has `return items.length;`',
  ],
  ['sum(item) {', 'line 1: it has `sum(item) {` where line 2 has `sum(items) {`'],
  ['return items.length;\n}\nmore', 'line 3, which is past the end of the file'],
])('a miss says where oldText first differs: %j', async (oldText, expected) => {
  const { call } = createProject({ 'a.js': '// é\nfunction sum(items) {\n  return items.length;\n}' });
  const { text } = await call('patch_file', { filepath: 'a.js', edits: [{ oldText, newText: 'x' }] });

  expect(text).toContain(`oldText first differs in its ${expected}.`);
});
