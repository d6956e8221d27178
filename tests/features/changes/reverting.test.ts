import { chmodSync, existsSync, readlinkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createMachine } from '../../support/machine.ts';
import { committed, git } from '../review/stage.ts';
import { lines, stage } from './stage.ts';

const BOTH = { 2: 'first', 19: 'second' };

async function twoHunks() {
  const machine = createMachine({ 'a.txt': lines(20) });
  const chat = await stage(machine);

  await chat.writes('Change two', { 'a.txt': lines(20, BOTH) });

  return { machine, chat, changes: await chat.open() };
}

describe.each(['turn', 'uncommitted'])('in the target %s', (target) => {
  test('a revert keeps every other byte, in any order, and putting back restores them all', async () => {
    const shapes: Record<string, (changed: Record<number, string>) => Buffer> = {
      'crlf.txt': (changed) => Buffer.from(lines(20, changed, '\r\n')),
      'bom.txt': (changed) => Buffer.from(`\ufeff${lines(20, changed)}`),
      'no final break.txt': (changed) => Buffer.from(lines(20, changed).slice(0, -1)),
      'mixed.txt': (changed) => Buffer.from(lines(20, changed).replace(/([13579])\n/g, '$1\r\n')),
      'latin1.txt': (changed) => Buffer.from(lines(20, changed).replaceAll(' ', '\xe9'), 'latin1'),
      '한글 *.txt': (changed) => Buffer.from(lines(20, changed).replaceAll(' ', '\r한\f')),
    };
    const all = (changed: Record<number, string>) =>
      Object.fromEntries(Object.entries(shapes).map(([name, shape]) => [name, shape(changed)]));
    const chat = await stage(committed(all({}), '.'));

    await chat.writes('Go', all({ 1: 'top\nmore', 20: 'end' }));

    const changes = await chat.open(target);

    for (const [name, shape] of Object.entries(shapes)) {
      for (const [action, hunk, left] of [
        ['revert', 0, { 20: 'end' }],
        ['revert', 1, {}],
        ['putBack', 0, { 1: 'top\nmore' }],
        ['putBack', 1, { 1: 'top\nmore', 20: 'end' }],
      ] as const) {
        await changes[action](name, hunk);

        expect(chat.bytes(name), `${name}: ${action} ${hunk}`).toEqual(shape(left));
      }
    }
  });

  test('a change of only line endings, a final break or a BOM is reverted, as is emptying or filling a file', async () => {
    const pairs = [
      ['a\nb\n', 'a\r\nb\r\n'],
      ['a\r\nb\r\n', 'a\nb\n'],
      ['a\nb', 'a\nb\n'],
      ['a\n', 'a'],
      ['\ufeffa\n', 'a\n'],
      ['full\n', ''],
      ['', 'filled\r\n'],
    ];
    const side = (index: number) =>
      Object.fromEntries(pairs.map((pair, at) => [`f${at}`, pair[index] ?? '']));
    const machine = committed(side(0), '.');
    const chat = await stage(machine);

    await chat.writes('Go', side(1));

    const changes = await chat.open(target);

    for (const [action, index] of [
      ['revert', 0],
      ['putBack', 1],
    ] as const) {
      for (const path of changes.paths) {
        await changes[action](path);
      }

      expect(Object.keys(side(0)).map(machine.read)).toEqual(Object.values(side(index)));
    }
  });

  test('new, deleted and binary files and links are each one hunk', async () => {
    const image = Buffer.from([0, 255, 13, 10, 1]);
    const machine = committed({ 'old/run.sh': 'echo gone\n', 'image.png': image }, '.');
    const at = (name: string) => join(machine.project, name);

    chmodSync(at('old/run.sh'), 0o755);
    symlinkSync('image.png', at('link'));
    git(machine, '.', 'add', '-A');
    git(machine, '.', 'commit', '-m', 'More');

    const chat = await stage(machine);

    await chat.turn(
      'Go',
      "rm -r old; mkdir new; echo n > new/n; printf '\\0x' > image.png; ln -sfn new/n link",
    );

    const changes = await chat.open(target);

    expect(changes.files.map(({ path, change, hunkCount }) => [path, change, hunkCount])).toEqual([
      ['image.png', 'modified', 1],
      ['link', 'modified', 1],
      ['new/n', 'added', 1],
      ['old/run.sh', 'deleted', 1],
    ]);
    expect(await changes.hunks('image.png')).toMatchObject([{ diff: '', remark: 'Binary, or over 20 MB' }]);

    for (const path of changes.paths) {
      await changes.revert(path);
    }

    expect(git(machine, '.', 'status', '--porcelain')).toBe('');

    for (const path of changes.paths) {
      await changes.putBack(path);
    }

    expect([machine.read('image.png'), readlinkSync(at('link')), machine.read('new/n')]).toEqual([
      '\0x',
      'new/n',
      'n\n',
    ]);
    expect(existsSync(at('old/run.sh'))).toBe(false);
  });

  test("a file's name, mode and lines are reverted apart", async () => {
    const machine = committed({ 'old.txt': lines(20) }, '.');
    const chat = await stage(machine);
    const isExecutable = (name: string) => Boolean(statSync(join(machine.project, name)).mode & 0o100);

    await chat.turn('Go', "sed 's/^line 2$/two/' old.txt > new.txt; rm old.txt; chmod +x new.txt");

    const changes = await chat.open(target);

    expect(await changes.hunks('new.txt')).toMatchObject([
      { remark: 'Renamed from old.txt' },
      { remark: 'Made executable' },
      { line: 2 },
    ]);

    await changes.revert('new.txt', 0);

    expect([machine.read('old.txt'), isExecutable('old.txt')]).toEqual([lines(20, { 2: 'two' }), true]);

    await changes.revert('new.txt', 2);
    await changes.revert('new.txt', 1);

    expect(git(machine, '.', 'status', '--porcelain')).toBe('');

    await changes.putBack('new.txt', 0);

    expect([machine.read('new.txt'), isExecutable('new.txt')]).toEqual([lines(20), false]);

    machine.write({ 'old.txt': 'mine\n' });

    await expect(changes.revert('new.txt', 0)).rejects.toThrow('something else has that name');
    expect(machine.read('old.txt')).toBe('mine\n');
  });

  test('a protected file is reverted, and its content is neither shown nor sent', async () => {
    const machine = committed({ '.env': 'COLOUR=mauve\n' }, '.');
    const chat = await stage(machine);

    await chat.writes('Go', { '.env': 'COLOUR=ochre\n' });

    const changes = await chat.open(target);
    const shown = [await changes.hunks('.env'), await chat.command(`/diff ${target}`)];

    await changes.revert('.env');
    await chat.send('Next');

    expect(machine.read('.env')).toBe('COLOUR=mauve\n');
    expect(chat.server.requests.at(-1)?.raw).toContain('The user reverted this change to .env');
    expect(JSON.stringify([shown, chat.server.requests.at(-1)?.raw])).not.toMatch(/mauve|ochre/);
  });
});

test('edits that the user makes while the screen is open stay, even on the next line', async () => {
  const { machine, changes } = await twoHunks();

  machine.write({ 'a.txt': `mine\n${lines(20, { ...BOTH, 3: 'also mine' })}` });
  await changes.revert('a.txt', 0);

  expect(machine.read('a.txt')).toBe(`mine\n${lines(20, { 3: 'also mine', 19: 'second' })}`);

  await changes.putBack('a.txt', 0);

  expect(machine.read('a.txt')).toBe(`mine\n${lines(20, { ...BOTH, 3: 'also mine' })}`);
});

test("a revert or its undoing is refused where the user has changed the hunk's lines, and other hunks still go", async () => {
  const { machine, changes } = await twoHunks();

  machine.write({ 'a.txt': lines(20, { ...BOTH, 2: 'mine' }) });

  await expect(changes.revert('a.txt', 0)).rejects.toThrow('Nothing was changed. a.txt:');
  await changes.revert('a.txt', 1);

  expect(machine.read('a.txt')).toBe(lines(20, { 2: 'mine' }));

  machine.write({ 'a.txt': lines(20, { 2: 'mine', 19: 'mine too' }) });

  await expect(changes.putBack('a.txt', 1)).rejects.toThrow('Nothing was changed');
  expect(machine.read('a.txt')).toBe(lines(20, { 2: 'mine', 19: 'mine too' }));
});

test('a hunk that the user took out by hand, or whose file they deleted, is refused', async () => {
  const { machine, changes } = await twoHunks();

  machine.write({ 'a.txt': lines(20, { 19: 'second' }) });
  await expect(changes.revert('a.txt', 0)).rejects.toThrow('no longer holds this change');

  rmSync(join(machine.project, 'a.txt'));
  await expect(changes.revert('a.txt', 1)).rejects.toThrow('Nothing was changed');
  expect(existsSync(join(machine.project, 'a.txt'))).toBe(false);
});

test('a new file that the user has added to is not deleted', async () => {
  const machine = createMachine();
  const chat = await stage(machine);

  await chat.writes('Go', { n: 'new\n' });
  machine.write({ n: 'new\nmine\n' });

  await expect((await chat.open()).revert('n')).rejects.toThrow('Nothing was changed');
  expect(machine.read('n')).toBe('new\nmine\n');
});

test('/undo takes back the reverts and then the turn, after a restart too, and /redo repeats both', async () => {
  const { machine, chat, changes } = await twoHunks();

  await changes.revert('a.txt', 0);
  await chat.client.close();

  const resumed = await stage(machine, { resume: true });

  expect(await (await resumed.open()).hunks('a.txt')).toMatchObject([{ line: 19 }]);

  for (const [command, left] of [
    ['/undo', BOTH],
    ['/undo', {}],
    ['/redo', BOTH],
    ['/redo', { 19: 'second' }],
  ] as const) {
    await resumed.command(command);

    expect(machine.read('a.txt')).toBe(lines(20, left));
  }
});

test('after a revert that was put back, /undo takes back the turn', async () => {
  const { machine, chat, changes } = await twoHunks();

  await changes.revert('a.txt', 0);
  await changes.putBack('a.txt', 0);
  await chat.command('/undo');

  expect(machine.read('a.txt')).toBe(lines(20));
});

test('the model is told once of a revert, and of its undoing', async () => {
  const { chat, changes } = await twoHunks();
  const told = async () => {
    await chat.send('Next');

    return (
      chat.server.requests
        .at(-1)
        ?.messages.map(({ text }) => text)
        .join('\n') ?? ''
    );
  };

  await changes.revert('a.txt', 1);

  expect(await told()).toMatch(/The user reverted this change to a\.txt:19\..*-line 19\n\+second/s);

  await changes.putBack('a.txt', 1);

  expect((await told()).match(/The user reverted|a\.txt:19 stands again/g)).toEqual([
    'The user reverted',
    'a.txt:19 stands again',
  ]);
});

test('where git stores LF and checks out CRLF, a revert writes CRLF', async () => {
  const machine = committed(
    {
      '.gitattributes': '*.txt text eol=crlf\n',
      'a.txt': lines(20, {}, '\r\n'),
      'b.txt': 'b\r\n',
      'c.txt': 'c\r\n',
    },
    '.',
  );

  machine.write({ 'a.txt': lines(20, BOTH, '\r\n'), 'c.txt': '' });
  rmSync(join(machine.project, 'b.txt'));

  const changes = await (await stage(machine)).open('uncommitted');

  for (const path of changes.paths) {
    await changes.revert(path);
  }

  expect(['a.txt', 'b.txt', 'c.txt'].map(machine.read)).toEqual([
    lines(20, { 19: 'second' }, '\r\n'),
    'b\r\n',
    'c\r\n',
  ]);
});

test('a file that git filters is left to git', async () => {
  const machine = committed({ '.gitattributes': 'big filter=lfs\n', big: 'pointer\n' }, '.');

  machine.write({ big: 'content\n' });

  await expect((await (await stage(machine)).open()).revert('big')).rejects.toThrow('use git restore');
  expect(machine.read('big')).toBe('content\n');
});

test('of two blocks that read the same, the right one is reverted after the user has shifted them', async () => {
  const block = (word: string) => lines(9, { 5: word });
  const machine = createMachine({ a: block('old').repeat(3) });
  const chat = await stage(machine);

  await chat.writes('Go', { a: block('new').repeat(3) });
  machine.write({ a: `mine\n${block('new').repeat(3)}` });
  await (await chat.open()).revert('a', 1);

  expect(machine.read('a')).toBe(`mine\n${block('new')}${block('old')}${block('new')}`);
});
