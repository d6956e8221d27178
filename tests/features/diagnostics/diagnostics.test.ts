import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test, vi } from 'vitest';
import { patch, read, serverFlags, shell, write } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { isRunning } from '../../support/processes.ts';
import { SED_IN_PLACE } from '../../support/system.ts';
import { converse } from './conversation.ts';

const SERVER = fileURLToPath(new URL('scripted-server.mjs', import.meta.url));

interface Setup {
  style?: string;
  slow?: boolean;
  dead?: boolean;
  chatty?: boolean;
  settings?: object;
  options?: Parameters<typeof converse>[1];
}

async function toyProject(files: Record<string, string>, setup: Setup = {}) {
  const { style = 'pull', slow, dead, chatty, settings, options } = setup;
  const machine = createMachine(files);
  const log = join(machine.home, 'starts');
  const gate = join(machine.home, 'gate');
  const args = [SERVER, JSON.stringify({ log, style, dead, chatty, gate: slow && gate })];

  machine.configure({
    languageServers: { toy: { command: process.execPath, args, extensions: ['toy'] } },
    ...settings,
  });

  return {
    ...(await converse(machine, options)),
    machine,
    openGate: () => writeFileSync(gate, ''),
    starts: () =>
      (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []).map((line) => JSON.parse(line)),
  };
}

describe.each(['pull', 'push'])('with diagnostics by %s', (style) => {
  test('the errors in each file of a patch are told', async () => {
    const chat = await toyProject({ 'a.toy': 'BAD old\nfine\n' }, { style });
    const input =
      '*** Begin Patch\n*** Update File: a.toy\n-fine\n+BAD new\n*** Add File: b.toy\n+BAD two\n*** End Patch';

    expect(await chat.errorsAfter({ name: 'apply_patch', args: { input } })).toEqual([
      'a.toy:2:1 BAD new',
      'b.toy:1:1 BAD two',
    ]);
  });

  test("a command's errors are told like an edit's, and old ones are not", async () => {
    const chat = await toyProject({ 'a.toy': 'BAD old\nfine\n' }, { style });

    expect(
      await chat.errorsAfter(shell(`${SED_IN_PLACE} "s/fine/BAD new/" a.toy; echo "BAD two" > b.toy`)),
    ).toEqual(['a.toy:2:1 BAD new', 'b.toy:1:1 BAD two']);
  });

  test('a rename across files by one command is no error, and a deleted definition is', async () => {
    const chat = await toyProject({ 'a.toy': 'use one\n', 'b.toy': 'def one\n' }, { style });

    expect(await chat.errorsAfter(read('a.toy'), shell(`${SED_IN_PLACE} s/one/two/ *.toy`))).toEqual([]);
    expect(await chat.errorsAfter(shell('rm b.toy'))).toEqual(['a.toy:1:1 two is not defined']);
  });

  test('only new errors are told, though old ones shift and one has a twin', async () => {
    const chat = await toyProject({ 'a.toy': '\uFEFFtop\r\nmiddle\r\nBAD old\r\n' }, { style, chatty: true });

    expect(await chat.errorsAfter(patch('a.toy', 'top', 'BAD old\nMEH\nBAD new'))).toEqual([
      'a.toy:1:1 BAD old',
      'a.toy:3:1 BAD new',
    ]);
    expect(await chat.errorsAfter(patch('a.toy', 'middle', 'fine\nfine'))).toEqual([]);
    expect(chat.notices).toEqual(['Edits introduced errors:\na.toy:1:1 BAD old\na.toy:3:1 BAD new']);
    expect(chat.starts()).toHaveLength(1);
  });

  test('an error that the edit causes in another file is told', async () => {
    const chat = await toyProject({ 'a.toy': 'def one\n', 'b.toy': 'BAD old\nuse one\n' }, { style });

    expect(await chat.errorsAfter(read('b.toy'), patch('a.toy', 'one', 'two'))).toEqual([
      'b.toy:2:1 one is not defined',
    ]);
  });

  test('what a command or the user changed is neither blamed on an edit nor overlooked', async () => {
    const chat = await toyProject(
      { 'a.toy': 'use one\n', 'b.toy': 'def one\n', 'c.toy': 'fine\n' },
      { style },
    );

    await chat.errorsAfter(patch('c.toy', 'fine', 'good'));
    chat.machine.write({ 'c.toy': 'BAD user\n' });

    expect(
      await chat.errorsAfter(
        read('a.toy'),
        shell('rm b.toy; echo def two > d.toy'),
        patch('a.toy', 'one', 'one\nuse two\nBAD mine'),
      ),
    ).toEqual(['a.toy:1:1 one is not defined', 'a.toy:3:1 BAD mine']);
  });

  test('late errors come as a note at their present lines, unless they are mended by then', async () => {
    const chat = await toyProject({ 'a.toy': 'top\n' }, { style, slow: true });

    await chat.step(patch('a.toy', 'top', 'BAD kept\nBAD mended'));
    expect(chat.errors()).toEqual([]);

    chat.machine.write({ 'a.toy': 'BAD user\n\nBAD kept\n' });
    chat.openGate();
    await chat.settle();

    expect(chat.errors()).toEqual(['a.toy:3:1 BAD kept']);
    expect(chat.heard()).toContainEqual(expect.stringContaining('<note>\nEarlier edits introduced'));
  });
});

test("a server that answers in time has its errors in the edit's own result, capped and as plain text", async () => {
  const chat = await toyProject({});
  let round = 0;

  await expect
    .poll(
      async () => {
        await chat.step(write(`${++round}.toy`, 'BAD \u001b[2Jword\n'.repeat(25)));

        return chat.heard().findLast((text) => text.includes('This edit introduced errors:'));
      },
      { timeout: 40_000 },
    )
    .toMatch(/errors:\n(\d+\.toy:\d+:1 BAD word\n){10}… \+15$/);
});

test('what the user saves while approval is pending is not blamed on the edit', async () => {
  const chat = await toyProject(
    { 'a.toy': 'top\n' },
    {
      options: {
        yolo: false,
        answer: () => {
          chat.machine.write({ 'a.toy': 'top\nBAD user\n' });

          return { decision: 'once' };
        },
      },
    },
  );

  expect(await chat.errorsAfter(patch('a.toy', 'top', 'BAD mine'))).toEqual(['a.toy:1:1 BAD mine']);
});

test("a dead server's wait is shared by all the edits of a step, and closing ends it", async () => {
  const chat = await toyProject({}, { dead: true });

  // A wait for each of these would outlast the test.
  await chat.step(...Array.from({ length: 40 }, (_, index) => write(`${index}.toy`, 'BAD one\n')));
  await expect.poll(chat.starts).toHaveLength(1);
  await chat.client.close();

  expect(chat.errors()).toEqual([]);
  expect(isRunning(chat.starts()[0].pid)).toBe(false);
});

test('the program exits, and no server remains, when one stops in the middle of a message', async () => {
  const machine = createMachine();
  const script = 'echo $$ > pid; exec 0<&-; printf "Content-Length: 99\\r\\n\\r\\n{"; sleep 600';
  const server = await modelServer(async ({ messages }) => {
    if (messages.at(-1)?.role !== 'tool') {
      return { calls: [write('a.toy', 'fine\n')] };
    }

    await vi.waitUntil(() => existsSync(join(machine.project, 'pid')), 30_000);

    return { text: 'Done.' };
  });

  machine.configure({
    languageServers: { toy: { command: 'sh', args: ['-c', script], extensions: ['.toy'] } },
  });

  const flags = ['--trust', '--timeout', '5s', ...serverFlags(server)];

  expect(await machine.run(['run', ...flags, '--prompt', 'Go.'])).toMatchObject({ code: 2 });
  expect(isRunning(Number(machine.read('pid')))).toBe(false);
});

test.each([
  ['run', []],
  ['attempt', ['--attempts', '1']],
])('a headless %s waits for errors that come late, and the model hears them', async (_name, flags) => {
  const machine = createMachine({ 'a.toy': 'fine\n' });
  const gate = join(machine.home, 'gate');
  const args = [SERVER, JSON.stringify({ log: join(machine.home, 'starts'), style: 'pull', gate })];
  let isOpening = false;
  const server = await modelServer(({ messages }) => {
    if (!messages.some(({ role }) => role === 'tool')) {
      return { calls: [shell(`${SED_IN_PLACE} "s/fine/BAD new/" a.toy`)] };
    }

    if (!isOpening) {
      isOpening = true;
      setTimeout(() => writeFileSync(gate, ''), 2500);
    }

    return { text: 'Done.' };
  });

  machine.configure({ languageServers: { toy: { command: process.execPath, args, extensions: ['toy'] } } });
  await machine.run(['run', '--trust', ...flags, ...serverFlags(server), '--prompt', 'Go.']);

  expect(server.requests.at(-1)?.messages.at(-1)?.text).toContain('a.toy:1:1 BAD new');
});

test('a server that keeps crashing gets one notice and two restarts', async () => {
  const chat = await toyProject({});

  for (const name of ['a', 'b', 'c', 'd']) {
    await chat.errorsAfter(write(`${name}.toy`, 'CRASH\n'));
  }

  expect(chat.starts()).toHaveLength(3);
  expect(chat.notices).toEqual([expect.stringContaining('failed (exit code 3: Error: out of cheese)')]);
  expect((await chat.command('/diagnostics')).text).toMatch(/^toy: .*failed too often/);
});

test('installing a package restarts the server, which gets no provider key', async () => {
  const chat = await toyProject(
    {},
    { options: { env: { OPENAI_API_KEY: 'sk-secret-0123456789', OTHER: 'kept' } } },
  );

  await chat.errorsAfter(write('a.toy', 'fine\n'));
  chat.machine.write({ 'node_modules/.package-lock.json': '{}' });

  expect(await chat.errorsAfter(write('b.toy', 'BAD one\n'))).toEqual(['b.toy:1:1 BAD one']);
  expect(chat.starts().map(({ env }) => [env.OPENAI_API_KEY, env.OTHER])).toEqual([
    [undefined, 'kept'],
    [undefined, 'kept'],
  ]);
  await expect.poll(() => isRunning(chat.starts()[0].pid)).toBe(false);
  expect(chat.notices.join()).not.toContain('failed');
});

test.each([true, false])(
  'trust is asked for once, after the first write that has a server: %s',
  async (agrees) => {
    const written: boolean[] = [];
    const answer = () => {
      written.push(existsSync(join(chat.machine.project, 'a.toy')));

      return agrees;
    };
    const chat = await toyProject({}, { options: { trust: false, answer } });

    await chat.step(write('notes.txt', 'text\n'));

    const errors = await chat.errorsAfter(write('a.toy', 'BAD one\n'), write('b.toy', 'fine\n'));

    expect(written).toEqual([true]);
    expect(errors).toEqual(agrees ? ['a.toy:1:1 BAD one'] : []);
    expect(chat.starts()).toHaveLength(agrees ? 1 : 0);
  },
);

test('/diagnostics offers trust to a waiting server, and after a no, /diagnostics allow asks again', async () => {
  const answers = [false, true];
  const chat = await toyProject({}, { options: { trust: false, answer: () => answers.shift() } });

  expect((await chat.command('/diagnostics')).text).toContain('/diagnostics allow');
  expect(await chat.errorsAfter(write('a.toy', 'BAD one\n'))).toEqual([]);
  expect(chat.questions).toMatchObject([{ title: 'Trust this folder?' }]);
  expect((await chat.command('/diagnostics allow')).text).not.toContain('off until');
  expect(await chat.errorsAfter(write('b.toy', 'BAD two\n'))).toEqual(['b.toy:1:1 BAD two']);
});

test.each([true, false])('under Guard a trusted folder still needs a yes: %s', async (agrees) => {
  const chat = await toyProject(
    {},
    { settings: { useBananaGuard: true }, options: { yolo: false, answer: () => agrees } },
  );

  await chat.errorsAfter(write('a.toy', 'fine\n'), write('b.toy', 'fine\n'));

  expect(chat.questions).toMatchObject([{ title: 'Run language servers under Guard?' }]);
  expect(chat.starts()).toHaveLength(agrees ? 1 : 0);
});

test.each([
  ['without trust or a terminal', { options: { trust: false, interactive: false } }, ['Pass --trust']],
  ['with useDiagnostics off', { settings: { useDiagnostics: false } }, []],
  ['for a protected file', { settings: { permissions: { protectedPaths: ['*.toy'] } } }, []],
])('no server starts %s', async (_, setup, notices) => {
  const chat = await toyProject({}, setup);

  expect(await chat.errorsAfter(write('a.toy', 'BAD one\n'), write('b.toy', 'BAD two\n'))).toEqual([]);
  expect(chat.starts()).toEqual([]);
  expect(chat.notices).toEqual(notices.map((words) => expect.stringContaining(words)));
});

test("a sub-agent shares its parent's server, and leaves it the errors that came too late", async () => {
  const chat = await toyProject({}, { slow: true });

  chat.replies.push(
    { calls: [{ name: 'delegate_task', args: { task: 'Write it.' } }] },
    { calls: [write('a.toy', 'BAD child\n')] },
  );
  await chat.send('Delegate.');
  chat.openGate();
  await chat.settle();

  expect(chat.errors()).toEqual(['a.toy:1:1 BAD child']);
  expect(await chat.errorsAfter(write('b.toy', 'BAD parent\n'))).toEqual(['b.toy:1:1 BAD parent']);
  expect(chat.starts()).toHaveLength(1);
});

test("/diagnostics finds the project's own servers without running them, and passes over an old tsc", async () => {
  const machine = createMachine({
    'node_modules/.bin/tsc': '',
    'node_modules/.bin/typescript-language-server': '',
    'node_modules/typescript/package.json': '{"version": "5.9.3"}',
    '.venv/bin/pylsp': '',
  });
  const chat = await converse(machine, { env: { BANANA_FIND_LANGUAGE_SERVERS: '', PATH: machine.home } });

  expect((await chat.command('/diagnostics')).text?.split('\n').slice(0, 3)).toEqual([
    'typescript: node_modules/.bin/typescript-language-server, not started',
    'python: .venv/bin/pylsp, not started',
    'go: no server found (looked for gopls)',
  ]);

  machine.write({ 'node_modules/typescript/package.json': '{"version": "7.0.0"}' });
  expect((await chat.command('/diagnostics')).text).toContain('typescript: node_modules/.bin/tsc,');
});

test('a server that cannot be started is named with the cause', async () => {
  const machine = createMachine({ server: '' });

  chmodSync(join(machine.project, 'server'), 0o644);
  machine.configure({ languageServers: { toy: { command: './server', extensions: ['.toy'] } } });

  const chat = await converse(machine);

  await chat.errorsAfter(write('a.toy', 'fine\n'));
  expect(chat.notices).toEqual([expect.stringMatching(/server failed \(Cannot start .*EACCES/)]);
});

test('a language of your own without extensions is refused by name', async () => {
  const machine = createMachine();

  machine.configure({ languageServers: { toy: { command: 'toy-server' } } });
  await expect(converse(machine)).rejects.toThrow('languageServers.toy.extensions');
});
