import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { calls, contest, gitDataOf, nameAuthor, resultsOf, serverFor } from '../features/attempts/stage.ts';
import { committed } from '../features/review/stage.ts';
import { serverFlags, shell } from '../support/calls.ts';
import { createConfined, sandboxTest as test } from './sandbox-project.ts';

test("in the sandbox, an attempt's script can commit in its copy but not write to the checkout", async () => {
  const machine = committed({ a: 'a\n', '.gitignore': '.env\n' }, '.');

  machine.write({ '.env': 'TOKEN=hidden', 'build.sh': `echo x > '${machine.project}/stray'\ncat .env\n` });
  nameAuthor(machine);

  const before = gitDataOf(machine);
  const { server, code, report } = await contest(
    { a: [calls(shell('sh build.sh')), calls(shell('echo b >> a && git commit -am Mine'))] },
    { machine, flags: ['--sandbox', '--check', 'grep -q b a'] },
  );
  const [script, commit] = resultsOf(server, 'a');

  expect(script).toContain('Read-only file system');
  expect(script).not.toContain('TOKEN=hidden');
  expect(commit).toMatch(/\] Mine/);
  expect({ code, report }).toMatchObject({ code: 0, report: { attempts: [{ files_changed: 1 }] } });
  expect(machine.read('a')).toBe('a\nb\n');
  expect(existsSync(join(machine.project, 'stray'))).toBe(false);
  expect(gitDataOf(machine)).toEqual(before);
});

test("by default an attempt writes only to its copy, and keeps the network and its project's secrets", async () => {
  const machine = committed({ a: 'a\n', '.gitignore': '.env\n' }, '.');
  const script = `echo lost > '${machine.project}/a'; echo x > ~/stray`;
  const site = await serverFor({});

  machine.write({ a: 'mine\n', '.env': 'A=1', 'build.sh': script });
  nameAuthor(machine);

  const { server, code } = await contest(
    {
      a: [
        calls(shell('sh build.sh')),
        calls({ name: 'execute_command_in_terminal', args: { command: 'sh build.sh' } }),
        calls({ name: 'execute_command', args: { command: 'sh build.sh', outside_sandbox: true } }),
        calls(shell(`node -e "net.connect(${new URL(site.url).port}, '127.0.0.1', () => process.exit(7))"`)),
        calls(shell("node -p \"fs.statSync('.e' + 'nv').size\" > size && git add . && git commit -m Mine")),
      ],
    },
    { machine, flags: ['--check', `test "$PWD" = '${machine.project}' || ! sh build.sh`] },
  );
  const [plain, terminal, outside, network, commit] = resultsOf(server, 'a');

  expect(plain).toMatch(/Read-only file system[\s\S]*only your copy/);
  expect(terminal).toContain('Read-only file system');
  expect(outside).toContain('Only a person');
  expect(network).toMatch(/^Exit code 7/);
  expect(commit).toMatch(/\] Mine/);
  expect([code, machine.read('a'), machine.read('size')]).toEqual([0, 'mine\n', '3\n']);
  expect(existsSync(join(machine.home, 'stray'))).toBe(false);
});

test('under --worktree, a script cannot write to the checkout, and is free elsewhere', async () => {
  const machine = committed({ a: 'a\n' }, '.');
  const server = await serverFor({ scripted: [calls(shell('sh build.sh'))] });

  machine.write({ 'build.sh': `echo lost > '${machine.project}/a'; echo x > ~/made` });
  await machine.run(['run', '--worktree', '--prompt', 'Go', ...serverFlags(server)]);

  expect(resultsOf(server, 'scripted')[0]).toContain('checkout is read-only');
  expect(machine.read('a')).toBe('a\n');
  expect(existsSync(join(machine.home, 'made'))).toBe(true);
});

test('in the sandbox, a piped check has its own result', async () => {
  const { call } = createConfined({ 'package.json': '{ "scripts": { "test": "exit 5" } }' });

  for (const confinement of ['sandbox', 'read-only']) {
    expect(await call('execute_command', { command: 'npm test | tail' }, { confinement })).toMatchObject({
      exitCode: 0,
      checks: [{ command: 'npm test', exitCode: 5 }],
    });
  }
});
