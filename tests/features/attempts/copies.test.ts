import { execSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serverFlags, shell, write } from '../../support/calls.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { committed, git } from '../review/stage.ts';
import { calls, contest, gitDataOf, nameAuthor, resultsOf, serverFor, worktreesOf } from './stage.ts';

test("an attempt starts from the uncommitted files, and its git commands never reach the user's", async () => {
  const machine = committed({ edited: 'old\n', gone: 'x', 'dir/dropped': 'x', '.gitignore': 'built\n' }, '.');

  nameAuthor(machine);
  machine.write({ edited: 'stashed\n' });
  git(machine, '.', 'stash');
  machine.write({ staged: 'staged\n' });
  git(machine, '.', 'add', 'staged');
  machine.write({ edited: 'unsaved\n', '새 파일': '\uFEFFuntracked\r\n', built: 'ignored\n' });
  rmSync(join(machine.project, 'gone'));

  const before = gitDataOf(machine);
  const { server, report } = await contest(
    {
      a: [
        calls(shell("cat edited staged '새 파일' built; git status --short; git log --format=%s")),
        calls(shell('git stash && git stash pop && git switch -c mine && echo more >> edited && rm -r dir')),
        calls(shell('touch tool && chmod +x tool && git add -A && git commit -m Mine && git tag v1')),
      ],
    },
    { machine },
  );
  const [seen, , commit] = resultsOf(server, 'a');

  expect(seen).toMatch(/unsaved\nstaged\n.*untracked\s+ignored\n M edited\n D gone\nA {2}staged\n.*\nStart/);
  expect(commit).toMatch(/\[mine \w+\] Mine/);
  expect(report).toMatchObject({ applied: true, attempts: [{ files_changed: 3 }] });
  expect(machine.read('edited')).toBe('unsaved\nmore\n');
  expect(machine.read('새 파일')).toBe('\uFEFFuntracked\r\n');
  expect(statSync(join(machine.project, 'tool')).mode & 0o100).toBe(0o100);
  expect(existsSync(join(machine.project, 'dir'))).toBe(false);
  expect(gitDataOf(machine)).toEqual(before);
});

function monorepo() {
  const machine = committed(
    {
      '.gitignore': 'node_modules\n',
      'package.json': '{"workspaces": ["packages/*"]}',
      'packages/lib/package.json': '{"name": "@shop/lib", "version": "1.0.0"}',
      'packages/lib/index.js': 'module.exports = 1;\n',
      'packages/app/package.json': '{"name": "app", "version": "1.0.0"}',
      'packages/app/check.js': "process.exit(require('@shop/lib') === require('answer') ? 0 : 1);\n",
    },
    '.',
  );

  machine.configure({ checkRounds: 0 });

  return machine;
}

const LINKERS = {
  'npm itself': (project: string, env: NodeJS.ProcessEnv) =>
    execSync('npm install --offline --no-audit --no-update-notifier', { cwd: project, env }),
  'an absolute link beside the package': (project: string) => {
    mkdirSync(join(project, 'packages/app/node_modules/@shop'), { recursive: true });
    symlinkSync(join(project, 'packages/lib'), join(project, 'packages/app/node_modules/@shop/lib'));
  },
};

test.each(Object.entries(LINKERS))(
  "a package linked by %s is the attempt's own copy",
  async (_name, link) => {
    const machine = monorepo();
    const exports = (value: number) => shell(`echo 'module.exports = ${value};' > ../lib/index.js`);

    link(machine.project, machine.env);
    machine.write({ 'node_modules/answer/index.js': 'module.exports = 42;' });

    const { code, report, text } = await contest(
      {
        wrong: [calls(exports(7), shell('echo "// installed" >> ../../node_modules/answer/index.js'))],
        right: [calls(exports(42))],
      },
      { machine, flags: ['--workspace', 'packages/app', '--check', 'node check.js'] },
    );

    expect(report.attempts.map(({ check_passed }) => check_passed)).toEqual([false, true]);
    expect(code).toBe(0);
    expect(machine.read('packages/lib/index.js')).toBe('module.exports = 42;\n');
    expect(machine.read('node_modules/answer/index.js')).toBe('module.exports = 42;');

    execSync(/all of it back: `(.*)`/.exec(text)?.[1] ?? 'false', { env: machine.env, cwd: machine.home });

    expect(machine.read('packages/lib/index.js')).toBe('module.exports = 1;\n');
  },
);

test("an activated Python environment's launchers and editable installs name the copy", async () => {
  const machine = createMachine({ '.venv/pyvenv.cfg': '' });
  const venv = join(machine.project, '.venv');
  const editable = '.venv/lib/python3.12/site-packages/__editable__.shop.pth';

  machine.write({ [editable]: `${machine.project}/src\n`, '.venv/bin/where': `#!/bin/sh\necho "${venv}"\n` });
  chmodSync(join(venv, 'bin/where'), 0o755);

  const { server } = await contest(
    { a: [calls(shell(`where; echo "$VIRTUAL_ENV"; cat ${editable}`))] },
    { machine, env: { VIRTUAL_ENV: venv, PATH: `${venv}/bin:${machine.env.PATH}` } },
  );

  expect(resultsOf(server, 'a')[0]?.match(/\/files\/project\/(\.venv|src)/g)).toHaveLength(3);
});

test("a write to the checkout's own path is refused, even with --yolo", async () => {
  const machine = committed({ a: 'a' }, '.');
  const { project } = machine;
  const { server, report } = await contest(
    {
      a: [
        calls(write(join(project, 'f'), 'x')),
        calls(shell(`echo x > '${project}/f'`)),
        calls(shell(`cd '${project}' && touch f`)),
        calls(shell(`git -C '${project}' branch other`)),
      ],
    },
    { machine, flags: ['--yolo'] },
  );

  expect(resultsOf(server, 'a')).toEqual(Array(4).fill(expect.stringContaining("user's own checkout")));
  expect(report.winner).toBeNull();
  expect(existsSync(join(project, 'f'))).toBe(false);
});

test.each([[['--attempts', '2']], [['--worktree']]])(
  'with %j, nothing runs when no worktree can be made',
  async (flags) => {
    const machine = createMachine({ '.git': 'gitdir: missing' });
    const server = await serverFor({});
    const { code, stderr } = await machine.run(['run', '--prompt', 'Go', ...flags, ...serverFlags(server)]);

    expect(code).toBe(3);
    expect(stderr).toMatch(/Cannot make a worktree of .*, so nothing was run/);
    expect(server.requests).toEqual([]);
    expect(worktreesOf(machine)).toEqual([]);
  },
);

test('an attempt that wrote an ignored file keeps its worktree, and says where', async () => {
  const machine = committed({ '.gitignore': 'notes\n' }, '.');
  const { report, text } = await contest({ a: [calls(write('notes', 'x'), write('f', 'x'))] }, { machine });

  expect(worktreesOf(machine)).toEqual([report.attempts[0].worktree]);
  expect(text).toContain(`stay in \`${report.attempts[0].worktree}\`: \`notes\``);
});

test('--worktree keeps work, resumes in it, and gives commands that bring it back', async () => {
  const machine = committed({ a: 'a\n' }, '.');
  const server = await serverFor({
    scripted: [
      calls(shell('echo b >> a && git commit -qam Mine')),
      { text: 'Done.' },
      calls(shell('echo c >> a')),
    ],
  });
  const flags = ['--worktree', '--yolo', ...serverFlags(server)];

  nameAuthor(machine);

  const before = gitDataOf(machine);
  const first = await machine.run(['-p', 'Go', ...flags]);
  const { stderr } = await machine.run(['-p', 'More', ...flags, '--resume']);
  const follow = (label: RegExp) =>
    execSync(label.exec(stderr)?.[1] ?? 'false', { env: machine.env, stdio: 'pipe' });

  expect(worktreesOf(machine)).toHaveLength(1);
  expect(first.stderr).toContain(`The work is kept in ${worktreesOf(machine)[0]}`);
  expect(machine.read('a')).toBe('a\n');
  expect(gitDataOf(machine)).toEqual(before);

  follow(/changes back: (.*)/);
  follow(/FETCH_HEAD: (.*)/);

  expect(machine.read('a')).toBe('a\nb\nc\n');
  expect(git(machine, '.', 'log', '--format=%s', 'FETCH_HEAD')).toBe('Mine\nStart\n');
});

test('--worktree removes a copy in which nothing changed', async () => {
  const machine = committed({ a: 'a' }, '.');
  const { stderr } = await machine.run(['-p', 'Hi', '--worktree', ...serverFlags(await serverFor({}))]);

  expect(stderr).toContain('unchanged, and has been removed');
  expect(worktreesOf(machine)).toEqual([]);
});

test('attempts under --worktree apply the winner to that worktree alone', async () => {
  const { machine, report } = await contest(
    { a: [calls(write('f', 'x'))] },
    { machine: committed({ a: 'a' }, '.'), flags: ['--worktree'] },
  );

  expect(report.applied).toBe(true);
  expect(worktreesOf(machine).map((copy) => existsSync(join(copy, 'f')))).toEqual([true]);
  expect(existsSync(join(machine.project, 'f'))).toBe(false);
});

test.runIf(process.platform === 'linux')(
  "with no sandbox, undo takes back what an attempt's script did to the real checkout",
  async () => {
    const machine = createMachine({ a: 'mine\n' });
    const bin = join(machine.home, 'bin');

    writeFiles(bin, { bwrap: '#!/bin/sh\nexit 1\n' });
    chmodSync(join(bin, 'bwrap'), 0o755);
    machine.write({ 'build.sh': `echo lost > '${machine.project}/a'` });

    const env = { PATH: `${bin}:${machine.env.PATH}` };
    const { marked } = await contest({ a: [calls(shell('sh build.sh'))] }, { machine, env });

    expect(marked('receipt').files).toMatchObject([{ path: 'a', change: 'modified' }]);
    expect((await machine.run(['undo', '--yes'])).code).toBe(0);
    expect(machine.read('a')).toBe('mine\n');
  },
);
