import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { analyse } from '../../src/permissions/shell/analysis/analyse.ts';
import { PROGRAMS } from '../../src/permissions/shell/programs/index.ts';
import { createMachine } from '../support/machine.ts';
import { createJudge } from './judge.ts';

const FILES = { 'a.txt': 'a', 'b.txt': 'b', 'src/c.ts': 'c', '.env': 'KEY=1' };

async function unproved(lines: string[], machine = createMachine(FILES)) {
  const judge = createJudge(machine, { guard: true });
  const found = [];

  for (const line of lines) {
    if ((await judge(line)).kind !== 'allow') {
      found.push(line);
    }
  }

  return found;
}

describe.each(PROGRAMS.map((row) => [row.names.split(' ')[0], row] as const))('%s', (_, row) => {
  test('behaves as the examples in its row say', async () => {
    const { reads = [], asks = [], runs = [], hides = [] } = row;
    const machine = createMachine(FILES);
    const partsOf = (line: string) => analyse(line, machine.project, machine).parts;
    const isHidden = (line: string) => partsOf(line).some(({ kind }) => kind === 'hidden');
    const runsMarker = (line: string) =>
      partsOf(line).some((part) => 'name' in part && part.name === 'marker');

    expect([...reads, ...asks, ...runs, ...hides]).not.toEqual([]);
    expect(await unproved([...reads, ...asks, ...runs, ...hides], machine)).toEqual([
      ...asks,
      ...runs,
      ...hides,
    ]);
    expect(runs.filter((line) => runsMarker(line) && !isHidden(line))).toEqual(runs);
    expect(hides.filter(isHidden)).toEqual(hides);
  });
});

test('what bash evaluates by itself is never taken for harmless', async () => {
  const lines = [
    ...['./ls', '/bin/ls', 'PATH=. ls', 'LD_PRELOAD=a.so ls', 'GIT_DIR=src git log', 'PAGER=x git log'],
    ...['ls() { true; }; ls', 'ls >& b.txt', 'ls <> b.txt', 'cat < /dev/tcp/127.0.0.1/1', 'ls "', 'ls; fi'],
    ...[
      "x='a[$(marker)]'; echo $((x))",
      "[[ 'a[$(marker)]' -eq 1 ]]",
      `x=1; echo "\${x@P}"`,
      `x=1; echo "\${!x}"`,
    ],
    ...['for PATH in .; do ls; done', `echo "\${PATH:=.}"`, "cat $'.env\\0x'", 'cat ~root/x', 'cat .en[a-z]'],
  ];

  expect(await unproved(lines)).toEqual(lines);
});

test('symlinks are followed as the kernel follows them, in operands, globs and recursive reads', async () => {
  const machine = createMachine(FILES);
  const lines = ['cat src/key', 'cat src/k*', 'cat out/../x', 'grep -R x src', 'cd out && ls'];

  mkdirSync(join(machine.home, 'deep'));
  symlinkSync('../.env', join(machine.project, 'src/key'));
  symlinkSync(join(machine.home, 'deep'), join(machine.project, 'out'));

  expect(await unproved([...lines, 'grep -r x src'], machine)).toEqual(lines);
});

test('a glob that lets ripgrep into a secrets file is seen from any directory', async () => {
  const lines = ['rg -g api/.env KEY api', 'cd api && rg -g .env KEY'];

  expect(await unproved(lines, createMachine({ 'api/.env': 'KEY=1' }))).toEqual(lines);
});

test('a file named like an option, or a planted bare repository, spoils the proof', async () => {
  const machine = createMachine({ 'a/-ob': '', 'b/HEAD': 'ref: refs/heads/main' });
  const lines = ['cd a && sort *', 'git -C b status'];

  expect(await unproved(lines, machine)).toEqual(lines);
});

test.each([
  ['length', `echo ${'a'.repeat(1_000_000)}`],
  ['parts', 'true;'.repeat(10_001)],
  ['words', `ls ${'a '.repeat(10_000)}`],
  ['wrapping', `${'env '.repeat(20)}ls`],
  ['nesting', `${'echo $('.repeat(300)}ls${')'.repeat(300)}`],
])('a line past the limit of %s counts as one that may run anything', (_, line) => {
  const machine = createMachine();

  expect(analyse(line, machine.project, machine).parts.map(({ kind }) => kind)).toContain('hidden');
});

test.each([
  ['direct', ['npm test', 'cd src && CI=1 npx vitest run 2>&1', 'cargo clippy && cargo test && echo ok']],
  [
    'direct',
    ['python -m pytest -q', './gradlew :app:test', 'make -j4', 'pnpm --filter web lint', 'go vet ./...'],
  ],
  [
    'direct',
    ['npx tape test/*.js', 'npx c8 --all mocha', 'coverage run --branch -m pytest', './run-tests.sh'],
  ],
  ['direct', ['node test.js', 'node src/a.test.mjs', 'python3 -u tests/test_a.py', 'bash scripts/test.sh']],
  [undefined, ['node latest.js', 'node tests/server.js', 'node -c a.test.js', 'sh -n test.sh', 'c8 report']],
  [undefined, ['python contest.py', 'python fix.py test_a.py', 'cat test.sh', 'brew tap a/b']],
  ['masked', ['npm test | tail', 'npm test; echo done', 'tsc || true', 'make &', '! make', 'echo $(make)']],
  ['masked', ['make && git commit', 'true || make', 'if make; then true; fi', 'bash -c "make | cat"']],
  [undefined, ['npm install', 'npm ci', 'echo npm test', 'make clean', 'tsc --version', 'npm run dev']],
])('checks are recognised as %s', (check, lines) => {
  const machine = createMachine(FILES);

  expect(lines.filter((line) => analyse(line, machine.project, machine).check === check)).toEqual(lines);
});

test.each([
  ['rm -rf src *.txt missing', 'delete', ['src', 'a.txt', 'b.txt'], true],
  ['find . -name "*.ts" -delete', 'delete', ['src/c.ts'], true],
  ['cd src && git reset --hard HEAD~1', 'discard-changes', ['.'], false],
  ['git checkout main -- a.txt', 'discard-changes', ['a.txt'], false],
  ['git -C src restore .', 'discard-changes', ['src'], false],
  ['git clean -fd', 'clean-untracked', ['.'], false],
  ['git clean -xdf src', 'clean-untracked', ['src'], true],
])('%s is asked about with what it would destroy', async (line, kind, paths, includesIgnored) => {
  const machine = createMachine({ ...FILES, '.git/HEAD': '' });

  expect(await createJudge(machine, { guard: true }, { safe: true })(line)).toMatchObject({
    risk: 'high',
    destroys: [{ kind, paths: paths.map((path) => join(machine.project, path)), includesIgnored }],
  });
  expect(machine.read('src/c.ts')).toBe('c');
});
