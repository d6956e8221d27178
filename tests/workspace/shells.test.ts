import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { isRunning } from '../support/processes.ts';
import { createProject } from '../tools/project.ts';
import { pidIn, stubborn } from './living.ts';

/** Pauses after each command, as a model does, so that the next finds a shell waiting. */
async function afterOneCommand(cwd = '.') {
  const project = createProject({ 'sub/old': '' });

  async function sh(command: string, more = {}) {
    const { text } = await project.call('execute_command', { command, cwd, ...more });

    await setImmediate();

    return text;
  }

  await sh('export LEFT_OVER=1; cd /');

  return { ...project, sh };
}

test('the next command goes to a waiting shell, and cannot tell', async () => {
  const { sh, project } = await afterOneCommand();
  const command = `printf '%s\\n' "[$LEFT_OVER] $# $PWD [$LC_ALL]" '한글 \\n' "a\n  b"; cat; { : <&4; } 2>/dev/null; exit 3`;

  expect(await sh('ps -ww -o args= -p $$; true')).toContain('read -r');
  expect(await sh(command)).toContain(`Exit code 3\n[] 0 ${project} []\n한글 \\n\na\n  b`);
  expect(await sh('{ : <&4; } 2>/dev/null || echo closed')).toContain('closed');
});

test('a directory that was replaced during the wait is the new one', async () => {
  const { sh, path } = await afterOneCommand('sub');

  rmSync(path('sub'), { recursive: true });
  mkdirSync(path('sub'));
  writeFileSync(path('sub/new'), '');

  expect(await sh('ls')).toBe('Exit code 0\nnew');
  expect(await sh('ls', { cwd: '.' })).toBe('Exit code 0\nsub');
});

test('a waiting shell obeys the timeout, with all its children', async () => {
  const { sh, path } = await afterOneCommand();
  const result = sh(`echo early; ${stubborn('pid')}`, { timeout_ms: 2000 });
  const pid = await pidIn(path('pid'));

  expect(await result).toMatch(/early.*Ended after 2000 ms/s);
  await expect.poll(() => isRunning(pid)).toBe(false);
});

test('a command that is refused leaves the next one working', async () => {
  const { sh } = await afterOneCommand();

  expect(await sh('echo a\0b')).toContain('NUL');
  expect(await sh('echo fine')).toBe('Exit code 0\nfine');
});
