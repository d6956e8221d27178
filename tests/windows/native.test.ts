/** The built program on Windows, or under Wine. The commands mean the same in each of its shells. */
import { closeSync, existsSync, openSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findDirectories } from '../../src/platform/environment.ts';
import { replaceFile } from '../../src/platform/files.ts';
import { isRunning, ownBirth } from '../../src/platform/liveness.ts';
import { listOpenChats } from '../../src/platform/open-chats.ts';
import { runProgram } from '../../src/platform/programs.ts';
import { createWorkspace } from '../../src/workspace/workspace.ts';
import { runCalls } from '../permissions/headless.ts';
import { createJudge } from '../permissions/judge.ts';
import { parseLines, patch, read, resultsSent, serverFlags, shell, write } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const SLOW_MS = 240_000;
const PATIENTLY = { timeout: 90_000, interval: 200 };

/** Leaves a process whose parent has gone, which a search by parents would miss. */
const TREE = {
  'top.cjs':
    "require('child_process').spawnSync(process.execPath, ['middle.cjs']); setInterval(() => {}, 999)",
  'middle.cjs':
    "require('child_process').spawn(process.execPath, ['last.cjs'], { detached: true, stdio: 'ignore' }).unref()",
  'last.cjs': "require('fs').writeFileSync('pid', String(process.pid)); setInterval(() => {}, 999)",
};

type Machine = ReturnType<typeof createMachine>;

async function orphanOf(machine: Machine) {
  await expect.poll(() => machine.read('pid'), PATIENTLY).toMatch(/\d/);

  const pid = Number(machine.read('pid'));

  expect(isRunning(pid)).toBe(true);

  return pid;
}

function library(name: string) {
  return createRequire(import.meta.url)(`@koromix/koffi-win32-${process.arch}`).load(name);
}

/** In the notation of Windows, where each entry is in brackets. */
function accessListOf(path: string): string {
  const [kernel, security] = [library('kernel32.dll'), library('advapi32.dll')];
  const open = kernel.func('intptr CreateFileW(str16, uint32, uint32, void *, uint32, uint32, void *)');
  const [readControl, openExisting, accessList] = [0x20000, 3, 4];
  const handle = open(path, readControl, 0, null, openExisting, 0, null);
  const descriptor = Buffer.alloc(1024);
  const text = [''];

  security.func('int GetKernelObjectSecurity(intptr, uint32, void *, uint32, void *)')(
    ...[handle, accessList, descriptor, descriptor.length, Buffer.alloc(4)],
  );
  kernel.func('int CloseHandle(intptr)')(handle);
  security.func(
    'int ConvertSecurityDescriptorToStringSecurityDescriptorW(void *, uint32, uint32, _Out_ str16 *, void *)',
  )(...[descriptor, 1, accessList, text, null]);

  return String(text[0]);
}

describe.runIf(process.platform === 'win32')('on Windows', { timeout: SLOW_MS }, () => {
  test('a turn searches, edits and runs a command, and undo brings back the exact bytes', async () => {
    const machine = createMachine({
      'src/한글 name.txt': 'one\r\ntwo\r\n',
      'old/gone.txt': 'gone',
      'work.cjs': `const fs = require('fs'); fs.rmSync('old/gone.txt'); fs.writeFileSync('made.txt', '');
        console.log('안녕', process.argv[2]); console.error('warned'); process.exitCode = 3`,
    });
    const { results, server, has } = await runCalls(
      machine,
      [
        { name: 'search_files', args: { directory: '.', pattern: 'two' } },
        patch('SRC\\한글 name.txt', 'two', 'three'),
        shell('node work.cjs "a & b"'),
      ],
      ['--yolo'],
    );

    expect(server.requests[0]?.system).toMatch(/^Shell: \S/m);
    expect(results[0]).toContain('src/한글 name.txt');
    expect(results[2]).toMatch(/^Exit code 3\n안녕 a & b\nwarned/);
    expect([machine.read('src/한글 name.txt'), has('old/gone.txt')]).toEqual(['one\r\nthree\r\n', false]);

    expect(await machine.run(['undo', '--yes'])).toMatchObject({ code: 0, stderr: '' });
    expect([machine.read('src/한글 name.txt'), machine.read('old/gone.txt'), has('made.txt')]).toEqual([
      'one\r\ntwo\r\n',
      'gone',
      false,
    ]);
  });

  test('no other name opens a protected file', async ({ skip }) => {
    const machine = createMachine({ '.env': 'WORD=swordfish' });
    const buffer = Buffer.alloc(2048);
    const length = library('kernel32.dll').func('uint32 GetShortPathNameW(str16, void *, uint32)')(
      ...[join(machine.project, '.env'), buffer, buffer.length / 2],
    );
    const short = buffer.toString('utf16le', 0, length * 2);

    skip(short.endsWith('.env'), 'this disk keeps no short names');

    const { results, sent } = await runCalls(machine, [short, '.env::$DATA', '.ENV'].map(read));

    expect(results).toEqual(
      ['protected', 'stream', 'protected'].map((word) => expect.stringContaining(word)),
    );
    expect(sent).not.toContain('swordfish');
  });

  test('ending a job ends all that it started, while the chat goes on', async () => {
    const machine = createMachine(TREE);
    let pid = 0;
    let isLeft = true;
    const server = await modelServer(async ({ messages }) => {
      const sessionId = /sessionId: (\S+)/.exec(messages.at(-1)?.text ?? '')?.[1];

      if (sessionId) {
        pid = await orphanOf(machine);

        return { calls: [{ name: 'terminate_terminal_session', args: { sessionId } }] };
      }

      isLeft = !pid || isRunning(pid);

      return pid
        ? { text: 'Done.' }
        : { calls: [{ name: 'execute_command', args: { command: 'node top.cjs', background: true } }] };
    });

    await machine.run(['-p', 'Go', '--yolo', ...serverFlags(server)]);
    expect(isLeft).toBe(false);
  });

  test('a terminal shows a question, takes the answer, and can be ended', async () => {
    const machine = createMachine({
      // Wine gives a program on a pseudo-console no standard streams, so this opens the console by name.
      'ask.cjs': String.raw`const fs = require('fs'), line = Buffer.alloc(99);
        const [input, output] = ['CONIN$', 'CONOUT$'].map((name) => fs.openSync('\\\\.\\' + name, 'r+'));
        fs.writeSync(output, 'name? '); const length = fs.readSync(input, line);
        fs.writeSync(output, 'hello ' + line.toString('utf8', 0, length)); setInterval(() => {}, 999)`,
    });
    const workspace = createWorkspace(createJudge(machine).workspace);
    const { background } = await workspace.processes();
    const { terminal } = await background.startTerminal('node ask.cjs', machine.project);
    let shown = '';
    const look = async () => (shown += (await terminal.report()).output);

    onTestFinished(() => workspace.close());
    await expect.poll(look, PATIENTLY).toContain('name?');
    terminal.type('Mina\n');
    await expect.poll(look, PATIENTLY).toContain('hello Mina');
    await terminal.stop();
    expect(terminal.isRunning).toBe(false);
  });

  test('all that a command started ends when Banana is killed', async () => {
    const machine = createMachine(TREE);
    const server = await modelServer([{ calls: [shell('node top.cjs')] }]);
    const { child } = machine.start(['-p', 'Go', '--yolo', ...serverFlags(server)]);
    const pid = await orphanOf(machine);

    child.kill('SIGKILL');
    await expect.poll(() => isRunning(pid)).toBe(false);
  });

  test("a background chat takes messages on a pipe that is its owner's alone, and stops in good order", async () => {
    const machine = createMachine(TREE);
    const server = await modelServer([
      { calls: [write('a.txt', 'a')] },
      { text: 'Done.' },
      { calls: [shell('node top.cjs')] },
    ]);
    const directories = findDirectories({ env: machine.env, cwd: machine.project, home: machine.home });
    const open = () => listOpenChats(directories);
    const started = await machine.run([
      'run',
      '--background',
      '--yolo',
      '--prompt',
      'Go',
      ...serverFlags(server),
    ]);
    const id = parseLines(started.stdout)[0].data.session_id;

    onTestFinished(() => void open().map(({ pid }) => process.kill(pid)));
    await expect.poll(open, PATIENTLY).toMatchObject([{ id, state: 'idle' }]);
    expect([machine.read('a.txt'), resultsSent(server).length]).toEqual(['a', 1]);
    expect(accessListOf(open()[0]?.socket?.address ?? '')).toMatch(/^D:\w*\(A;;\w+;;;(?!WD|AN)[\w-]+\)$/);
    expect((await machine.run(['send', id, 'More'])).stdout).toBe('Started a turn.\n');

    const pid = await orphanOf(machine);

    expect((await machine.run(['stop', id])).stdout).toContain('Stopped');
    expect(isRunning(pid)).toBe(false);
    // A process that was killed would have left its mark.
    expect(readdirSync(join(machine.configDirectory, 'chats', '.in-use'))).toEqual([]);
  });

  test('a file that is open for a moment is replaced, and one that stays open is left as it was', async () => {
    const machine = createMachine({
      'a.txt': 'old',
      'hold.cjs': `const fs = require('fs'); fs.openSync('a.txt'); fs.writeFileSync('held', '');
        setInterval(() => fs.readdirSync('.').some((name) => name.endsWith('.tmp')) && setTimeout(process.exit, 100), 20)`,
    });
    const path = join(machine.project, 'a.txt');
    const descriptor = openSync(path, 'r');

    expect(() => replaceFile(path, Buffer.from('new'))).toThrow('open in another program');
    closeSync(descriptor);
    expect([machine.read('a.txt'), readdirSync(machine.project)]).toEqual(['old', ['a.txt', 'hold.cjs']]);

    const { finished } = machine.start([], { program: 'hold.cjs' });

    await expect.poll(() => existsSync(join(machine.project, 'held')), PATIENTLY).toBe(true);
    replaceFile(path, Buffer.from('new'));
    expect(machine.read('a.txt')).toBe('new');
    await finished;
  });

  test('a batch file on PATH gets its arguments whole', async () => {
    const machine = createMachine({
      'show.cmd': `@"${process.execPath}" -p "JSON.stringify(process.argv.slice(1))" -- %*\r\n`,
    });
    const args = ['a b', 'x&y', 'q"r', '', 'c:\\d\\'];
    const { stdout } = await runProgram('show', args, { env: { ...machine.env, PATH: machine.project } });

    expect(JSON.parse(stdout.toString())).toEqual(args);
  });

  test('a process is not taken for an earlier one with its id', () => {
    expect([isRunning(process.pid, ownBirth()), isRunning(process.pid, '1')]).toEqual([true, false]);
  });
});
