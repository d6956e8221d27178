import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createMachine } from '../support/machine.ts';
import { createJudge } from './judge.ts';

function repository(folder = '.', machine = createMachine()) {
  const cwd = join(machine.project, folder);
  const marker = join(machine.home, 'ran');
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
      cwd,
      env: machine.env,
      stdio: 'pipe',
    });

  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, 'a.txt'), 'one\n');
  writeFileSync(join(cwd, '.gitattributes'), '*.txt filter=x diff=x\n');
  git('init');
  git('add', '.');
  git('commit', '-m', 'Start');
  // Git must then read the file to compare it.
  utimesSync(join(cwd, 'a.txt'), 1, 1);

  return { machine, git, marker, program: `touch ${marker}; cat` };
}

test.each([false, true])('a line proved read-only is not asked about, with Guard %s', async (guard) => {
  const { machine } = repository();
  const judge = createJudge(machine, { guard });

  for (const line of ['ls -la', 'git status && git diff', 'cat a.txt | wc -l', 'git log --oneline -3']) {
    expect(await judge(line), line).toEqual({
      kind: 'allow',
      terms: { confinement: 'none', mayChangeFiles: false },
    });
  }

  expect(judge.consulted).toEqual([]);
});

test('the proof passes no deny rule, protected path, outside read, write or secret variable', async () => {
  const { machine } = repository();
  const judge = createJudge(machine, { rules: { deny: ['git log'] } });

  writeFileSync(join(machine.project, '.env'), 'KEY=1\n');
  writeFileSync(join(machine.home, 'diary.txt'), 'dear\n');

  expect((await judge('git log')).kind).toBe('deny');

  for (const line of ['cat .env', 'grep -r KEY .', 'cat ~/diary.txt', 'ls > a.txt', 'echo $API_KEY', 'env']) {
    expect((await judge(line)).kind, line).toBe('ask');
  }
});

test.each([
  'core.fsmonitor',
  'core.pager',
  'diff.external',
  'diff.x.textconv',
  'filter.x.clean',
  'filter.x.process',
  'gpg.program',
])('git is asked about where the repository sets %s, and judging runs nothing', async (key) => {
  const { machine, git, marker, program } = repository();
  const judge = createJudge(machine);

  git('config', key, program);

  expect(await judge('git diff')).toMatchObject({
    kind: 'ask',
    reason: `\`git diff\` would obey the setting ${key} of this repository.`,
    terms: { mayChangeFiles: true },
  });
  expect((await judge('git checkout .')).kind).toBe('ask');
  expect(existsSync(marker)).toBe(false);
});

test("a submodule's settings, an included file and the index hook count too", async () => {
  const outer = repository();
  const { machine, marker, program } = outer;
  const inner = repository('lib', machine);
  const judge = createJudge(machine);

  outer.git('add', 'lib');
  expect((await judge('git status')).kind).toBe('allow');

  writeFileSync(join(machine.home, 'more'), `[filter "x"]\nclean = "${program}"\n`);
  inner.git('config', 'include.path', join(machine.home, 'more'));
  expect(await judge('git diff')).toMatchObject({ reason: expect.stringContaining('the repository lib') });
  expect(existsSync(marker)).toBe(false);

  inner.git('config', '--unset', 'include.path');
  outer.git('config', 'core.hooksPath', 'lib');
  expect((await judge('git status')).kind).toBe('allow');

  writeFileSync(join(machine.project, 'lib', 'post-index-change'), '');
  expect(await judge('git status')).toMatchObject({ reason: expect.stringContaining('post-index-change') });
});

test("the user's own settings, Git LFS and an allow rule need no question", async () => {
  const { machine, git } = repository();

  git('config', '--global', 'core.pager', 'delta');
  git('config', 'filter.lfs.process', 'git-lfs filter-process');
  git('config', 'core.sshCommand', 'ssh -i key');
  expect((await createJudge(machine)('git status')).kind).toBe('allow');

  git('config', 'remote.origin.promisor', 'true');
  expect((await createJudge(machine)('git status')).kind).toBe('ask');
  expect((await createJudge(machine, { rules: { allow: ['git status'] } })('git status')).kind).toBe('allow');
});
