import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isRunning } from '../support/processes.ts';
import { hasOldBash } from '../support/system.ts';
import { pidIn, stubborn } from '../workspace/living.ts';
import { createProject } from './project.ts';

function createShell(files = {}, env = {}) {
  const project = createProject(files, env);

  return {
    ...project,
    sh: (command, more = {}, context?) => project.call('execute_command', { command, ...more }, context),
  };
}

describe.each([
  ['a real pipe', {}],
  ['no temporary directory to make a pipe in', { TMPDIR: '/dev/null/none' }],
])('with %s', (_, env) => {
  test('output and errors come merged in order, after the exit code', async () => {
    const { sh, workspace } = createShell({}, env);

    expect(await sh('echo 1; echo 2 >&2; echo 3; echo "$#"')).toEqual({
      isError: false,
      exitCode: 0,
      text: 'Exit code 0\n1\n2\n3\n0',
    });
    expect(existsSync(workspace.scratchDirectory)).toBe(false);
  });

  test('a shell that exits while a child holds its output returns its own code, and the child lives on', async () => {
    const { sh, path } = createShell({}, env);
    const child = `until [ -e go ]; do sleep 0.05; done; seq 200000 && ${stubborn('wrote')}`;
    const { text } = await sh(`(${child}) & echo started; exit 3`);

    expect(text).toMatch(/^Exit code 3\nstarted\n\[A background process/);
    expect((await sh('touch go; sleep 0.2; echo next')).text).toBe('Exit code 0\nnext');
    expect(isRunning(await pidIn(path('wrote')))).toBe(true);
  });
});

test('a command declares itself and its real directory', async () => {
  const { prepare, path } = createProject({ 'my app/a': '' });
  const call = await prepare('execute_command', { command: 'pwd\ntrue', cwd: 'my app' });

  expect(call.effects).toEqual([{ kind: 'command', command: 'pwd\ntrue', cwd: path('my app') }]);
  expect(call.preview).toEqual({ subject: 'pwd … (in my app)', command: 'pwd\ntrue' });
  expect((await call.run()).text).toBe(`Exit code 0\n${path('my app')}`);
});

test('a failure is an error that asks for a fix, with the true line number', async () => {
  const { sh } = createShell();

  // An older bash counts lines, and fails on bad syntax, in its own way.
  const [line, syntaxCode] = hasOldBash() ? ['\\d', '[12]'] : ['2', '2'];

  expect(await sh('true\nno-such-program')).toEqual({
    isError: true,
    exitCode: 127,
    text: expect.stringMatching(`^Exit code 127\n.*line ${line}: no-such-program.*\n.*fix its cause`),
  });
  expect((await sh('echo "open')).text).toMatch(new RegExp(`^Exit code ${syntaxCode}\n.*unexpected EOF`));
  expect((await sh('kill -KILL $$')).text).toMatch(/^Ended by SIGKILL/);
});

test('a script can write to /dev/stdout and /dev/stderr', async () => {
  expect((await createShell().sh('echo a > /dev/stdout; echo b | tee /dev/stderr')).text).toBe(
    'Exit code 0\na\nb\nb',
  );
});

test("the user's own shell is not used", async () => {
  const { sh } = createShell({}, { SHELL: '/usr/bin/fish' });

  expect((await sh('[[ -n $BASH_VERSION ]]')).text).toBe('Exit code 0');
});

test('a timeout ends a server and points to the terminal tools', async () => {
  const { text, isError } = await createShell().sh('echo listening; sleep 300', { timeout_ms: 1500 });

  expect(isError).toBe(true);
  expect(text).toMatch(/^Timed out\nlistening\n.*execute_command_in_terminal/);
});

test('an interrupt ends grandchildren that ignore it, keeps the output and spares other commands', async () => {
  const { sh, path } = createShell();
  const controller = new AbortController();
  const ownGroup = process.platform === 'linux' ? 'setsid' : '';

  await sh(`${stubborn('other')} &`);

  const running = sh(
    `echo partial; (${stubborn('a')} & ${ownGroup} ${stubborn('b')} & wait)`,
    {},
    controller,
  );
  const pids = await Promise.all(['a', 'b', 'other'].map((name) => pidIn(path(name))));

  controller.abort();
  expect((await running).text).toMatch(/^Interrupted\npartial/);
  expect(pids.map(isRunning)).toEqual([false, false, true]);
});

test('a command that was interrupted before it began never runs', async () => {
  const { sh, path } = createShell();

  expect((await sh('touch ran', {}, { signal: AbortSignal.abort() })).text).toBe('Interrupted');
  expect(existsSync(path('ran'))).toBe(false);
});

test('pagers, editors and prompts never hang', async () => {
  const { sh, project, env } = createShell({ a: '' }, { PAGER: 'sleep 300', EDITOR: 'sleep 300;' });

  execFileSync('git', ['init', '-q'], { cwd: project, env });
  await sh('git config user.name t; git config user.email t@example.com; git add a');
  expect((await sh('git commit')).text).toMatch(/^Exit code 1\n.*empty commit message/);
  expect((await sh('echo paged | $PAGER; $EDITOR a')).text).toMatch(/^Exit code 1\npaged/);
  expect((await sh('read answer')).text).toMatch(/^Exit code 1/);
  expect((await sh('read password < /dev/tty')).text).toMatch(/^Exit code 1\n.*\/dev\/tty/);
});

test('colours, links and redrawn progress are cleaned', async () => {
  const printed = String.raw`\033[31mred\033[0m\r\n10%%\r50%%\r\033[K100%%\n\033]8;;x\033\\link\033]8;;\a é\n`;

  expect((await createShell().sh(`printf '${printed}'`)).text).toBe('Exit code 0\nred\n100%\nlink é');
});

test('long output returns its head and tail, and is saved whole for its owner alone', async () => {
  const { sh, workspace } = createShell();

  for (const count of [10_000, 500_000]) {
    const { text } = await sh(`seq ${count}`);
    const saved = text.match(/all of it in (.*)\]/)[1];

    expect(text).toMatch(new RegExp(`^Exit code 0\n1\n2\n[^]*\n${count}$`));
    expect(text.length).toBeLessThan(25_000);
    expect(readFileSync(saved, 'utf8')).toBe(
      Array.from({ length: count }, (_, index) => `${index + 1}\n`).join(''),
    );
    expect([saved, workspace.scratchDirectory].map((path) => statSync(path).mode & 0o777)).toEqual([
      0o600, 0o700,
    ]);
  }
});

test('a flood is capped in the result, in the saved file and in the live view', async () => {
  const updates = [];
  const onOutput = (text) => updates.push(text);
  const { text } = await createShell().sh(
    "yes working | tr '\\n' '\\r' | head -c 40000000; echo done",
    {},
    { onOutput },
  );

  expect(text).toMatch(/40000005 bytes.*first 16 MB.*\ndone$/);
  expect(statSync(text.match(/MB in (.*)\]/)[1]).size).toBe(16 * 1024 * 1024);
  expect(updates.at(-1)).toMatch(/done\n$/);
  expect(updates.join('').length).toBeLessThan(4_000_000);
});

test('output is shown while the command still runs', async () => {
  const { sh, write } = createShell();
  const onOutput = () => write({ go: '' });

  expect((await sh('echo waiting; until [ -e go ]; do sleep 0.05; done', {}, { onOutput })).isError).toBe(
    false,
  );
});

test('a deleted working directory falls back to the root and says so', async () => {
  const { sh, path, project } = createShell();

  mkdirSync(path('build'));
  await sh('true', { cwd: 'build' });
  rmSync(path('build'), { recursive: true });
  expect((await sh('pwd', { cwd: 'build' })).text).toBe(
    `Exit code 0\n${project}\n[build no longer exists, so this ran in the workspace root.]`,
  );
  expect((await sh('touch ran', { cwd: 'build' })).text).toContain('There is no directory build');
});

test('a mistyped working directory, or one that goes during approval, runs nothing', async () => {
  const { sh, prepare, path } = createShell({ 'build/a': '' });
  const approved = await prepare('execute_command', { command: 'touch ran', cwd: 'build' });

  rmSync(path('build'), { recursive: true });
  expect((await approved.run()).text).toContain('no directory build');
  expect((await sh('touch ran', { cwd: 'biuld' })).text).toContain('no directory biuld');
  expect(existsSync(path('ran'))).toBe(false);
});

test('a command that the system could not take is refused with the reason', async () => {
  const { sh } = createShell();

  expect((await sh(`echo ${'x'.repeat(200_000)}`)).text).toContain('Write it to a file');
  expect((await sh('echo \0')).text).toContain('NUL');
  expect((await sh('echo fine')).text).toBe('Exit code 0\nfine');
});
