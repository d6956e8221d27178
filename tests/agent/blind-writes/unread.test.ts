import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { patch, read, shell, write } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { SED_IN_PLACE } from '../../support/system.ts';
import { runSteps } from '../../tools/steps.ts';
import { heredoc, linesOf, page, startChat } from './chat.ts';

const TEXT = linesOf(60);
const REPLACE = write('a.txt', 'new\n');

test('a file is replaced only once all of it has been read, and each refusal gives the next step', async () => {
  const machine = createMachine({ 'a.txt': TEXT });
  const { results } = await runSteps(machine, [
    REPLACE,
    page('a.txt', 1, 10),
    REPLACE,
    shell('wc -l < a.txt'),
    page('a.txt', 11, 50),
    REPLACE,
  ]);

  expect(results[0]).toMatch(/you have not read it.*read_file/);
  expect(results[2]).toContain('Read lines 11-60 with read_file (offset 11)');
  expect(results[3]).toContain('60');
  expect(machine.read('a.txt')).toBe('new\n');
});

test.each([
  ['a whole cat', [shell('cat a.txt')]],
  ['cat -n, in a line that then fails', [shell('cat -n a.txt; false')]],
  ['a cat by a glob', [shell('cat *.txt')]],
  ['head and tail', [shell('head -30 a.txt'), shell('tail -30 a.txt')]],
  ['a read and a patch of part of a line', [read('a.txt'), patch('a.txt', 'ne 17', 'ft 17')]],
  [
    'two pages with a patch between',
    [page('a.txt', 1, 30), patch('a.txt', 'line 2\n', ''), page('a.txt', 30, 40)],
  ],
  ['its own write', [shell('rm a.txt'), write('a.txt', linesOf(20, 'own'))]],
  ['its own here-document', [shell('rm a.txt'), heredoc('a.txt', linesOf(20, 'own'))]],
  ['a read and its own append', [read('a.txt'), shell('echo more >> a.txt')]],
  [
    'a cat after a command changed it',
    [read('a.txt'), shell(`${SED_IN_PLACE} s/line/row/ a.txt`), shell('cat a.txt')],
  ],
  ['a file that is empty', [shell(': > a.txt')]],
])('a file is known after %s', async (_, steps) => {
  const { turn } = await startChat({ 'a.txt': TEXT });

  expect(await turn([...steps, REPLACE])).toContain('Replaced a.txt');
});

test.each([
  ['its start', TEXT, [shell('head -59 a.txt')], 'line 60'],
  ['a patch', TEXT, [patch('a.txt', 'line 17', 'row 17')], 'only part'],
  ['a read of its twin', TEXT, [read('twin.txt')], 'not read it'],
  [
    'one page of equal lines, twice',
    'x\n'.repeat(20),
    [page('a.txt', 1, 10), page('a.txt', 1, 10)],
    'lines 11-20',
  ],
  ['a read that cut a line', `a\n${'word '.repeat(900)}\n`, [read('a.txt')], 'line 2 of a.txt is too long'],
  ['a cat too long to be shown', linesOf(5000), [shell('cat a.txt')], 'only part'],
  ['a refused write', TEXT, [REPLACE], 'not read it'],
])('a file is not known after %s', async (_, text, steps, message) => {
  const { turn, machine } = await startChat({ 'a.txt': text, 'twin.txt': text });

  expect(await turn([...steps, REPLACE])).toContain(message);
  expect(machine.read('a.txt')).not.toBe('new\n');
});

test('in one reply, its own write counts and a read does not', async () => {
  const { turn } = await startChat({ 'a.txt': TEXT });

  expect(await turn([[read('a.txt'), shell('true'), REPLACE]])).toContain('not read it');
  expect(await turn([[write('b.txt', 'one\n'), write('b.txt', 'two\n')]])).toContain('Replaced b.txt');
});

test.each([
  ['@a.txt', 'Replaced'],
  ['@a.txt:1-10', 'lines 11-60'],
])('a mention counts for the lines that it attached (%s)', async (prompt, result) => {
  const { turn } = await startChat({ 'a.txt': TEXT });

  expect(await turn([REPLACE], prompt)).toContain(result);
});

test.each([
  ['read_file', read('a.txt'), `${TEXT}mine\n`],
  ['read_file', read('a.txt'), linesOf(59)],
  ['cat', shell('cat a.txt'), `${TEXT}mine\n`],
  ['cat', shell('cat a.txt'), linesOf(59)],
])("the user's save since %s survives until it has been read", async (_, look, saved) => {
  const { turn, machine } = await startChat({ 'a.txt': TEXT });

  await turn([look]);
  machine.write({ 'a.txt': saved });
  expect(await turn([REPLACE])).toContain('changed since you last saw it');
  expect(await turn([heredoc('a.txt', 'new\n')])).toContain('changed since you last saw it');
  expect(machine.read('a.txt')).toBe(saved);
  expect(await turn([look, REPLACE])).toContain('Replaced');
});

test('a read that a compaction took away no longer counts', async () => {
  const { turn, command } = await startChat({ 'a.txt': linesOf(1500) });

  await turn([read('a.txt')]);
  await turn([shell('true')]);
  await command('/compact');
  expect(await turn([REPLACE])).toContain('Not run');
  expect(await turn([read('a.txt'), REPLACE])).toContain('Replaced');
});

test.each([
  ['a whole read', read('a.txt'), [], 'new\n'],
  ['one page', page('a.txt', 1, 10), [], TEXT],
  ['a read that was rewound', read('a.txt'), [{ type: 'rewind', turn: 1 }], TEXT],
])('a resumed chat knows what its log shows: %s', async (_, look, entries, expected) => {
  const machine = createMachine({ 'a.txt': TEXT });

  await runSteps(machine, [look]);

  const log = readdirSync(machine.home, { recursive: true, encoding: 'utf8' }).find((name) =>
    /chats\/[^/]+\.jsonl$/.test(name),
  );
  const path = join(machine.home, log);

  writeFileSync(
    path,
    readFileSync(path, 'utf8') + entries.map((entry) => `${JSON.stringify(entry)}\n`).join(''),
  );
  await runSteps(machine, [REPLACE], { flags: ['--yolo', '--resume'] });
  expect(machine.read('a.txt')).toBe(expected);
});

test('a command line that spells out a new text is held to the same', async () => {
  const { turn, machine } = await startChat({ 'src/a.txt': TEXT });

  for (const command of [
    'cat > src/a.txt <<EOF\nnew $HOME\nEOF',
    "cd src && cat <<-'EOF' >| a.txt\n\tnew\nEOF",
    'cat <<EOF | tee src/a.txt > /dev/null\nnew\nEOF',
    'tee src/a.txt <<< new',
    'echo new > src/a.txt',
    'cat > next <<EOF && mv next src/a.txt\nnew\nEOF',
    "{ echo one; printf '%s\\n' two three; } > src/a.txt",
    'bash -c "echo new > src/a.txt"',
  ]) {
    expect(await turn([shell(command)]), command).toContain('src/a.txt exists, and you have not read it');
  }

  expect(machine.read('src/a.txt')).toBe(TEXT);
});

test.each([
  'seq 3 > a.txt',
  'seq 3 | tee a.txt',
  'echo more >> a.txt',
  'echo more | tee -a a.txt',
  'echo hi 2> a.txt',
  'mv a.txt a.old && echo new > a.txt',
  '(cd sub && echo new > a.txt)',
  'echo 2 > VERSION',
  'echo "$(sort a.txt)" > a.txt',
])('an ordinary redirect runs: %s', async (command) => {
  const { turn } = await startChat({ 'a.txt': TEXT, VERSION: '1\n', 'sub/other': '' });

  expect(await turn([shell(command)])).toContain('Exit code 0');
});
