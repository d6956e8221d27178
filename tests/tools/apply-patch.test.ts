import { chmodSync, existsSync, readdirSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { applyPatch } from '../../src/tools/apply-patch/tool.ts';
import { createProject } from './project.ts';

function projectWith(files, settings = {}) {
  const project = createProject(files, {}, settings);
  const prepare = (body: string) =>
    applyPatch.prepare(
      { input: `*** Begin Patch\n${body}\n*** End Patch` },
      { workspace: project.workspace, seenFiles: new Map() },
    );
  const apply = (body: string) =>
    prepare(body)
      .then(({ run }) => run({}))
      .then(
        ({ text }) => text,
        (error) => error.message,
      );

  return { ...project, prepare, apply };
}

const TWINS = 'def a():\n    return 0\n\ndef b():\n    return 0\n';

test.each([
  ['a first hunk with no @@', 'a\nb\n', ' a\n-b\n+c', 'a\nc\n'],
  ['CRLF', 'a\r\nb\r\n', '@@\n a\n-b\n+c\n+d', 'a\r\nc\r\nd\r\n'],
  ['mixed endings', 'a\r\nb\nc\r\n', '@@\n a\n b\n+x\n c', 'a\r\nb\nx\nc\r\n'],
  ['a BOM', '\ufeffa\nb\n', '@@\n-a\n+한', '\ufeff한\nb\n'],
  ['no final newline', 'a\r\nb', '@@\n b\n+c', 'a\r\nb\r\nc'],
  ['the last line gone, with no final newline', 'a\nb', '@@\n a\n-b', 'a'],
  ['an empty file', '', '@@\n+a', 'a\n'],
  ['only added lines', 'a\nb\n', '@@ a\n+c', 'a\nb\nc\n'],
  ['whole lines only', 'max = 1\nx = 1\n', '@@\n-x = 1\n+x = 2', 'max = 1\nx = 2\n'],
  ['an anchor', TWINS, '@@ def b():\n-    return 0\n+    return 1', TWINS.replace(/0\n$/, '1\n')],
  ['part of a line as anchor', TWINS, '@@ def b\n-    return 0\n+    return 1', TWINS.replace(/0\n$/, '1\n')],
  ['stacked anchors', 'A\nf\nx\nB\nf\nx\n', '@@ B\n@@ f\n-x\n+y', 'A\nf\nx\nB\nf\ny\n'],
  ['one anchor twice', 'f\nx\nx\nfg\nx\n', '@@ f\n-x\n+1\n@@ f\n-x\n+2', 'f\n1\n2\nfg\nx\n'],
  ['a unified header', 'a\nb\n', '@@ -1,2 +1,2 @@\n a\n-b\n+c', 'a\nc\n'],
  ['twin hunks in order', 'x\nm\nx\n', '@@\n-x\n+1\n@@\n-x\n+2', '1\nm\n2\n'],
  ['hunks out of order', 'a\nb\nc\n', '@@\n-c\n+3\n@@\n-a\n+1', '1\nb\n3\n'],
  ['shared context', 'a\nb\nc\n', '@@\n-a\n+1\n b\n@@\n b\n-c\n+3', '1\nb\n3\n'],
  ['End of File', 'x\nm\nx\n', '@@\n-x\n+y\n*** End of File', 'x\nm\ny\n'],
  ['an empty line as context', 'a\n\nb\n', '@@\n a\n\n-b\n+c\n', 'a\n\nc\n'],
  ['an empty line as the only context', 'a\nx\n\nx\n', '@@\n\n-x\n+y', 'a\nx\n\ny\n'],
  ['blank context past the end', 'a\n', '@@\n-a\n+b\n ', 'b\n'],
  ['trailing space in context', 'a  \nb\n', '@@\n a\n-b\n+c', 'a  \nc\n'],
  ['spaces for tabs', '\tif\n\t\tx\n', '@@\n     if\n-        x\n+        y', '\tif\n\t\ty\n'],
  ['plain quotes for curly', '“a” b\n', '@@\n-"a" b\n+"a" c', '“a” c\n'],
  [
    'context that reads like a header',
    '*** Delete File: f\na\n',
    '@@\n *** Delete File: f\n-a\n+b',
    '*** Delete File: f\nb\n',
  ],
])('an update copes with %s', async (_, before, hunks, after) => {
  const project = projectWith({ f: before });

  expect(await project.apply(`*** Update File: f\n${hunks}`)).toMatch(/^Success.*\nM f/);
  expect(project.read('f')).toBe(after);
});

test('one patch adds, updates, moves and deletes, and a moved file keeps its mode', async () => {
  const project = projectWith({ 'run.sh': 'a\r\n', 'logo.png': Buffer.from([0, 1, 2]), 'b c.txt': 'b\n' });

  chmodSync(project.path('run.sh'), 0o775);

  expect(
    await project.apply(
      '*** Add File: new/n.txt\n+n\n\n*** Delete File: logo.png\n*** Update File: run.sh\n*** Move to: bin/run.sh\n@@\n-a\n+b\n' +
        '*** Update File: b c.txt\n-b\n+c\n*** Update File: b c.txt\n-c\n+d',
    ),
  ).toBe('Success. Updated the following files:\nA new/n.txt\nD logo.png\nD run.sh\nA bin/run.sh\nM b c.txt');
  expect(readdirSync(project.project).sort()).toEqual(['b c.txt', 'bin', 'new']);
  expect(['new/n.txt', 'bin/run.sh', 'b c.txt'].map(project.read)).toEqual(['n\n', 'b\r\n', 'd\n']);
  expect(statSync(project.path('bin/run.sh')).mode & 0o777).toBe(0o775);
});

test.each([
  ['*** Update File: f\n@@\n-    return 5\n+x', /In f: Hunk 1 of 1 failed.*nearest passage/s],
  ['*** Update File: f\n@@\n-    return 0\n+x', /Hunk 1 matches at lines 2, 5/],
  ['*** Update File: f\n@@ def c():\n-    return 0\n+x', /Its lines are at lines 2, 5/],
  ['*** Update File: f\n@@\n-def a():\n@@\n-def a():', /as an earlier hunk does/],
  ['*** Update File: f\n@@\ndef a():', /Line 6 of the patch is `def a\(\):`, but each line/],
  ['*** Update File: f', /has no lines/],
  ['*** Add File: g\nplain', /starts with \+/],
  ['*** Delete File: missing', /missing does not exist/],
  ['*** Delete File: f\n*** Update File: f\n-def a():', /earlier part of the patch/],
  ['*** Delete File: link', /symbolic link/],
  ['*** Update File: link\n*** Move to: other', /symbolic link/],
  ['*** Add File: f/inside\n+a', /Could not write f\/inside.*Every file is as it was/],
  ['*** Delete File: .', /is a directory/],
])('a patch that ends in %j changes nothing, and says why', async (body, cause) => {
  const project = projectWith({ f: TWINS });

  symlinkSync('f', project.path('link'));

  expect(await project.apply(`*** Add File: deep/er/new\n+n\n${body}`)).toMatch(cause);
  expect(readdirSync(project.project).sort()).toEqual(['f', 'link']);
  expect(project.read('f')).toBe(TWINS);
});

test('a write that fails takes back the updates before it', async () => {
  const project = projectWith({ f: 'a\n', g: 'g\n' });

  expect(
    await project.apply('*** Delete File: g\n*** Update File: f\n-a\n+b\n*** Add File: f/x\n+x'),
  ).toMatch(/as it was/);
  expect(['f', 'g'].map(project.read)).toEqual(['a\n', 'g\n']);
});

test('a file that the user edits during approval stops the whole patch', async () => {
  const project = projectWith({ f: 'a\n' });
  const { run } = await project.prepare('*** Add File: g\n+g\n*** Delete File: f');

  project.write({ f: 'mine\n' });

  await expect(run({})).rejects.toThrow('f changed while approval was pending');
  expect(project.read('f')).toBe('mine\n');
  expect(existsSync(project.path('g'))).toBe(false);
});

test('a file in another encoding takes ASCII, and other text once the encoding is named', async () => {
  const korean = Buffer.from([0xc7, 0xd1, 0x0a]);
  const project = projectWith({ f: Buffer.concat([korean, Buffer.from('a\n')]) });

  expect(await project.apply('*** Update File: f\n-a\n+b')).toMatch(/^Success/);
  expect(await project.apply('*** Update File: f\n-b\n+한')).toContain('*** Encoding: euc-kr');
  expect(await project.apply('*** Update File: f\n*** Encoding: euc-kr\n-b\n+한')).toMatch(/^Success/);
  expect(project.bytes('f')).toEqual(Buffer.concat([korean, korean]));
});

test("a notebook's hunks go to its cells", async () => {
  const cell = { cell_type: 'code', metadata: {}, outputs: [], source: ['x = 1\n', 'y = 2'] };
  const project = projectWith({ 'n.ipynb': JSON.stringify({ nbformat: 4, metadata: {}, cells: [cell] }) });

  await project.apply('*** Update File: n.ipynb\n x = 1\n-y = 2\n+y = 3');

  expect(JSON.parse(project.read('n.ipynb')).cells[0].source).toEqual(['x = 1\n', 'y = 3']);
});

test('an error that could quote a protected file waits for approval, also after a move', async () => {
  const project = projectWith({ '.env': 'TOKEN=abc\n' });
  const { effects, run } = await project.prepare(
    '*** Update File: .env\n*** Move to: open\n*** Update File: open\n-TOKEN=x\n+y',
  );

  expect(effects).toContainEqual({ kind: 'write', path: project.path('.env') });
  await expect(run({})).rejects.toThrow('TOKEN=abc');
});

test('the preview of a move shows only the lines that it changes', async () => {
  const { preview } = await projectWith({ f: 'a\nb\n' }).prepare(
    '*** Update File: f\n*** Move to: g\n-b\n+c',
  );

  expect(preview.diff).toMatch(/moved to g\n.*moved from f\n.*@@\n a\n-b\n\+c\n$/s);
});
