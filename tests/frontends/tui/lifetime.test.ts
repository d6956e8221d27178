import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createMachine, temporaryDirectory, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { isRunning } from '../../support/processes.ts';
import { KEYS, startTerminal } from '../../support/terminal.ts';
import { idleAfter, openChat, runs, TAKES_KEYS } from './open-chat.ts';

const PROJECT_SETTINGS = { '.banana/settings.local.json': '{"useMarkedTerminal": false}' };

async function startUntrusted() {
  const server = await modelServer([{ text: 'A **plain** reply' }]);
  const terminal = startTerminal(createMachine(PROJECT_SETTINGS), [
    '--llm-url',
    server.url,
    '--llm-model',
    'm',
  ]);

  await terminal.waitFor(TAKES_KEYS);
  expect(terminal.screen()).toContain('settings.local.json');

  return terminal;
}

test.each([
  ['Ctrl+C', KEYS.ctrlC],
  ['Ctrl+D', KEYS.ctrlD],
])('%s warns, forgets the warning at another key, and exits when pressed twice', async (name, key) => {
  const { terminal } = await openChat([]);

  terminal.type(key);
  await terminal.waitFor(`Press ${name} again to exit`);
  terminal.type(`still here${key}`);
  await terminal.waitFor(/again to exit\n› still here/);
  terminal.type(key);

  expect(await terminal.exit()).toEqual({ code: 0, restored: true });
  expect(terminal.text()).not.toContain('--resume');
});

test('the command printed on exit replays the chat as it looked, and continues it', async () => {
  const script = [runs('echo from-the-shell'), { text: 'A **first** reply.' }, { text: 'A second reply.' }];
  const { terminal, machine, server, modelFlags } = await openChat(script, { args: ['--yolo'] });

  terminal.send('my question');
  await terminal.waitFor(idleAfter('A first reply.'));

  const [history = ''] = terminal.text().split(/^.*Enter send/m);

  terminal.send('/exit');
  expect(await terminal.exit()).toEqual({ code: 0, restored: true });

  const [, id = ''] = /^banana --resume (\S+)$/m.exec(terminal.text()) ?? [];
  const resumed = startTerminal(machine, [...modelFlags, '--resume', id]);

  await resumed.waitFor('MODE');
  expect(resumed.text().split(/^.*Enter send/m)[0]).toBe(history);
  resumed.send('more');
  await resumed.waitFor('A second reply.');
  expect(server.requests[2]?.raw).toContain('my question');
});

test.each([
  ['SIGINT', 130],
  ['SIGTERM', 143],
  ['SIGHUP', 129],
])('%s during a reply restores the terminal and keeps what was shown', async (signal, code) => {
  const { terminal } = await openChat([{ text: 'Half a thought', stall: 'mid_stream' }]);

  terminal.send('go');
  await terminal.waitFor('Half a thought');
  process.kill(terminal.pid(), signal);

  expect(await terminal.exit()).toEqual({ code, restored: true });
  expect(terminal.text()).toMatch(
    /Half a thought\s+! Interrupted\.\s+Cost: unknown\.\nTo continue this chat:\nbanana --resume \S+$/,
  );
});

test('a crash restores the terminal before it is reported', async () => {
  const directory = temporaryDirectory();

  writeFiles(directory, { 'crash.cjs': "process.on('SIGUSR2', () => { throw new Error('broken'); });" });

  const { terminal } = await openChat([], { nodeArgs: ['--require', join(directory, 'crash.cjs')] });

  process.kill(terminal.pid(), 'SIGUSR2');

  expect(await terminal.exit()).toEqual({ code: 1, restored: true });
  expect(terminal.text()).toContain('Error: broken');
  expect(terminal.text()).not.toContain('MODE');
});

test('closing the terminal ends the program and its command', async () => {
  const { terminal } = await openChat([runs('echo "shell $$"; sleep 600')], { args: ['--yolo'] });

  terminal.send('go');
  await terminal.waitFor(/shell \d+/);

  const pids = [terminal.pid(), Number(/shell (\d+)/.exec(terminal.text())?.[1])];

  expect(pids.map(isRunning)).toEqual([true, true]);
  terminal.close();

  await expect.poll(() => pids.map(isRunning)).toEqual([false, false]);
});

test('broken settings are reported on a restored terminal', async () => {
  const machine = createMachine();

  writeFiles(machine.configDirectory, { 'config.json': '{"model": ' });

  const terminal = startTerminal(machine, [], { columns: 200 });

  expect(await terminal.exit()).toEqual({ code: expect.toSatisfy((code) => code !== 0), restored: true });
  expect(terminal.text()).toContain('config.json');
});

test("trusting a folder applies the project's settings", async () => {
  const terminal = await startUntrusted();

  terminal.type('y');
  await terminal.waitFor('settings? Yes');
  terminal.send('go');

  await terminal.waitFor('A **plain** reply');
});

test('refusing to trust a folder exits cleanly', async () => {
  const terminal = await startUntrusted();

  terminal.type('n');

  expect(await terminal.exit()).toEqual({ code: 0, restored: true });
  expect(terminal.output()).not.toContain('MODE');
});

test('the first start sets up a provider without showing its key, and the next start needs no set-up', async () => {
  const machine = createMachine();
  const server = await modelServer(() => ({ text: 'Connected.' }), {
    apiKey: 'sk-secret',
    models: ['one', 'two'],
  });
  const terminal = startTerminal(machine, []);

  await terminal.waitFor('→ Local model');
  terminal.type(KEYS.up + KEYS.up);
  await terminal.waitFor('→ OpenAI-compatible server');
  terminal.type(KEYS.enter);
  await terminal.waitFor('Server address');
  terminal.send(KEYS.ctrlU + server.url);
  await terminal.waitFor('API key');
  terminal.paste('sk-secret');
  await terminal.waitFor('→ •••••••••');
  terminal.type(KEYS.enter);
  await terminal.waitFor('→ one');
  terminal.send(KEYS.down);
  await terminal.waitFor('→ Yes (recommended)');
  terminal.type(KEYS.enter);
  await terminal.waitFor('two  AGENT MODE');
  terminal.type(KEYS.up);
  terminal.send('hello');
  await terminal.waitFor('› hello\n\n  Connected.');

  expect(terminal.output()).not.toContain('sk-secret');
  await startTerminal(machine, []).waitFor('two  AGENT MODE');
});
