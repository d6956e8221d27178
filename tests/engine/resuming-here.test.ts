import { existsSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git } from '../features/review/stage.ts';
import { serverFlags, shell } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { coreWrapper } from '../support/stdio.ts';

async function setUp() {
  const machine = createMachine({ 'a/file': '', 'b/file': '' });
  const server = await modelServer(() => ({ text: 'OK.' }));

  /** Resolves to the prompts that the model was then sent. */
  async function say(workspace: string, prompt: string, ...flags: string[]) {
    const args = ['run', '--workspace', workspace, '--prompt', prompt, ...serverFlags(server), ...flags];

    expect(await machine.run(args)).toMatchObject({ code: 0 });

    return server.requests.at(-1)?.raw.match(/said-\w+/g);
  }

  return { machine, server, say };
}

test("a bare --resume takes this workspace's latest chat by any path to it, or begins one", async () => {
  const { machine, server, say } = await setUp();

  await say('a', 'said-a');
  await say('b', 'said-b');
  writeFiles(machine.configDirectory, {
    'chats/old.json': '{"updatedAt":"2999-01-01","messages":[{"role":"user","content":"said-imported"}]}',
  });
  symlinkSync('a', join(machine.project, 'link'));

  expect(await say('link', 'said-more', '--resume')).toEqual(['said-a', 'said-more']);

  const { stderr } = await machine.run(['-p', 'said-top', '--resume', ...serverFlags(server)]);

  expect(stderr).toContain('no saved chat of this folder. Starting a new one');
  expect(server.requests.at(-1)?.raw.match(/said-\w+/g)).toEqual(['said-top']);

  renameSync(join(machine.project, 'b'), join(machine.project, 'moved'));
  symlinkSync('moved', join(machine.project, 'b'));

  expect(await say('b', 'said-again', '--resume')).toEqual(['said-b', 'said-again']);
});

test('so it does with an external engine', async () => {
  const { machine, server, say } = await setUp();
  const sidecar = ['--sidecar', coreWrapper(machine, serverFlags(server))];

  await say('a', 'said-a');
  await say('b', 'said-b');

  expect(await say('a', 'said-more', '--resume', ...sidecar)).toEqual(['said-a', 'said-more']);
});

test("--worktree --resume finds this checkout's chat after its unchanged worktree is gone", async () => {
  const { machine, say } = await setUp();

  git(machine, 'a', 'init');
  await say('a', 'said-a', '--worktree');
  await say('b', 'said-b');

  expect(await say('a', 'said-more', '--worktree', '--resume')).toEqual(['said-a', 'said-more']);
});

test.each(['echo 1 > made; ', ''])(
  'a chat that is running `%ssleep` elsewhere is said to be open there, not to have ended',
  async (change) => {
    const machine = createMachine();
    const [started, go] = ['started', 'go'].map((name) => join(machine.home, name));
    const wait = `${change}touch '${started}'; until [ -e '${go}' ]; do sleep 0.1; done`;
    const server = await modelServer([{ calls: [shell(wait)] }, { text: 'Copy.' }, { text: 'Original.' }]);
    const original = machine.start(['-p', 'work', '--yolo', ...serverFlags(server)]);

    await expect.poll(() => existsSync(started)).toBe(true);

    const copy = await openChat(machine, server, { resume: true, answer: () => true });
    const told = (line: string) =>
      copy.command(line).then(
        ({ text }) => text,
        ({ message }) => message,
      );

    await copy.send('status?');

    const sent = JSON.stringify(server.requests.at(-1)?.messages);

    for (const words of [copy.notices.join(), sent, await told('/undo'), await told('/diff')]) {
      expect(words).toContain('open elsewhere');
      expect(words).not.toMatch(/ended|pruned|gone/);
    }

    writeFiles(machine.home, { go: '' });

    expect((await original.finished).stdout).toBe('Original.\n');
    expect(await told('/undo')).toMatch(change ? /Undid "work"/ : /nothing to undo/);
  },
);

test('what Banana Code adds to a chat that was continued here is pointed out', async () => {
  const { machine, server } = await setUp();
  const save = (updatedAt: string) =>
    writeFiles(machine.configDirectory, {
      'chats/old.json': JSON.stringify({ updatedAt, messages: [{ role: 'user', content: 'hi' }] }),
    });
  const resume = async () =>
    (await machine.run(['-p', 'more', '--resume', 'old', ...serverFlags(server)])).stderr;

  save('2025-01-01');
  await resume();

  expect(await resume()).toBe('');

  save('2025-01-02');

  expect(await resume()).toContain('Banana Code has since gone on with this chat');
});
