import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createMachine } from '../../support/machine.ts';
import { committed, git } from '../review/stage.ts';
import { lines, stage } from './stage.ts';

/** On `topic`, two commits and one file past the fork. `main` has moved on too. */
function branched() {
  const machine = committed({ base: lines(20) }, '.');
  const commit = (message: string, files: Record<string, string>) => {
    machine.write(files);
    git(machine, '.', 'add', '-A');
    git(machine, '.', 'commit', '-m', message);
  };

  git(machine, '.', 'branch', '-M', 'main');
  git(machine, '.', 'branch', 'topic');
  commit('Later', { later: 'later\n' });
  git(machine, '.', 'checkout', 'topic');
  commit('Add one', { one: 'one\n', base: lines(20, { 2: 'two' }) });
  commit('Add two', { two: 'two\n' });
  machine.write({ loose: 'loose\n' });

  return machine;
}

test('each target names its own changes, and git is only read', async () => {
  const machine = branched();
  const chat = await stage(machine);
  const state = () => [
    readdirSync(join(machine.project, '.git'), { recursive: true }),
    chat.bytes('.git/index'),
  ];
  const before = state();

  for (const [target, paths] of Object.entries({
    '': 'loose',
    turn: '',
    uncommitted: 'loose',
    branch: 'base loose one two',
    main: 'base loose one two',
    'branch HEAD~1': 'loose two',
    topic: 'base one two',
    'main..topic': 'base one two',
    'topic...main': 'later',
    HEAD: 'two',
    'commit main': 'later',
    'HEAD~2': 'base',
  })) {
    expect((await chat.open(target)).paths.join(' '), target).toBe(paths);
  }

  expect(state()).toEqual(before);
});

test('each hunk has the message or the commit that led to it', async () => {
  const chat = await stage(branched());

  await chat.writes('Name ten', { base: lines(20, { 2: 'two', 10: 'ten' }) });
  await chat.writes('Name the last', { base: lines(20, { 2: 'two', 10: 'ten', 20: 'last' }) });
  await chat.send('Thanks');

  const origins = async (target: string) =>
    (await (await chat.open(target)).hunks('base')).map((hunk) => hunk.origins);

  expect(await origins('')).toEqual([['Name the last']]);
  expect(await origins('chat')).toEqual([['Name ten'], ['Name the last']]);
  expect(await origins('branch')).toEqual([
    [expect.stringMatching(/^\w{8} Add one$/)],
    ['Name ten'],
    ['Name the last'],
  ]);
});

test("a committed hunk is reverted in the working file, and the user's later lines stay", async () => {
  const machine = branched();

  machine.write({ base: lines(20, { 2: 'two', 9: 'mine' }) });
  await (await (await stage(machine)).open('HEAD~1')).revert('base');

  expect(machine.read('base')).toBe(lines(20, { 9: 'mine' }));
  expect(git(machine, '.', 'diff', '--cached')).toBe('');
});

test('from a folder of the repository, uncommitted work is its own, and a commit is whole', async () => {
  const machine = committed({ 'part/a': 'a\n', other: 'o\n' }, '.');

  machine.write({ 'part/a': 'b\n', other: 'p\n' });

  const chat = await stage(machine, { workspace: 'part' });

  expect((await chat.open()).paths).toEqual(['a']);

  git(machine, '.', 'commit', '-am', 'Both');
  await (await chat.open('HEAD')).revert('../other');

  expect([machine.read('other'), machine.read('part/a')]).toEqual(['o\n', 'b\n']);
});

test('a repository with no commit shows its files as new', async () => {
  const machine = createMachine({ a: 'a\n' });

  git(machine, '.', 'init');

  expect((await (await stage(machine)).open()).files).toMatchObject([{ path: 'a', change: 'added' }]);
});

test('a bad target is refused with its cause', async () => {
  const machine = branched();
  const chat = await stage(machine);

  await expect(chat.open('mian')).rejects.toThrow('no branch or commit "mian"');
  await expect(chat.open('--output=made')).rejects.toThrow('no branch or commit');
  await expect(chat.open('one two three')).rejects.toThrow('A target is');
  await expect((await stage(createMachine())).open('branch')).rejects.toThrow('in no git repository');
  expect(existsSync(join(machine.project, 'made'))).toBe(false);

  git(machine, '.', 'clone', '--depth=1', `file://${machine.project}`, 'shallow');

  await expect((await stage(machine, { workspace: 'shallow' })).open('HEAD')).rejects.toThrow('--unshallow');
});

test("a repository's attributes can neither hide a change nor run a program", async () => {
  const machine = committed(
    { '.gitattributes': 'a -diff\nb diff=own filter=own\n', a: 'a\n', b: 'b\n' },
    '.',
  );

  for (const key of ['diff.own.textconv', 'diff.own.command', 'filter.own.clean', 'filter.own.smudge']) {
    git(machine, '.', 'config', key, `touch '${machine.home}/ran'`);
  }

  machine.write({ a: 'seen\n', b: 'also\n' });

  expect((await (await stage(machine)).command('/diff')).diff).toMatch(/\+seen\n.*\+also\n/s);
  expect(existsSync(join(machine.home, 'ran'))).toBe(false);
});
