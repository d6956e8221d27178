/** What a plugin prints, reads and leaves behind, in the built program. */
import { expect, test } from 'vitest';
import { parseLines, serverFlags } from '../../support/calls.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { KEYS, startTerminal } from '../../support/terminal.ts';
import { machineWith } from './install.ts';

const NOISY = `
import { createServer } from 'node:net';
import { createInterface } from 'node:readline/promises';
console.log('at import');
await new Promise((resolve) => setTimeout(resolve, 1));
console.log('after await');
export default function init(api) {
  setInterval(() => {}, 1000);
  createServer().listen(0, '127.0.0.1');
  for (const name of ['on', 'once', 'addListener', 'prependListener', 'prependOnceListener']) {
    process[name]('exit', () => console.log('at exit'));
  }
  api.onBeforeMessage(() => void process.stdout.write('in a hook'));
  api.onAfterMessage((text) => text.replace('cat', 'dog'));
  api.registerTool({ name: 'noisy', description: '' }, async () => {
    console.log('in a tool');
    Promise.reject(new Error('stray rejection'));
    setImmediate(() => { throw new Error('stray throw'); });
    await new Promise((resolve) => setTimeout(resolve, 20));
    return 'ok';
  });
  api.registerCommand('paint', '', () => console.log('\\x1b[2J\\x1b[31mfirst line\\x1b[0m\\nsecond line'));
  api.registerCommand('greet', '', async () => {
    const lines = createInterface({ input: process.stdin, output: process.stdout });
    const name = await lines.question('Your name? ');
    const token = await lines.question('Your token? ');
    lines.close();
    console.log('Hello ' + name + ', with ' + token.length + ' characters');
  });
}`;
const SCRIPT = [{ calls: [{ name: 'noisy' }] }, { text: 'A cat.' }];

test('a headless run keeps its stdout clean, survives stray errors and exits, whatever a plugin does', async () => {
  const server = await modelServer(SCRIPT);
  const run = await machineWith({ noisy: NOISY }).run([
    'run',
    '--prompt',
    'Go',
    '--yolo',
    ...serverFlags(server),
  ]);

  expect(run.code).toBe(0);
  expect(parseLines(run.stdout).map(({ type }) => type)).toContain('tool_call_done');

  for (const text of [
    'at import',
    'after await',
    'in a hook',
    'in a tool',
    'failed: stray rejection',
    'failed: stray throw',
  ]) {
    expect(run.stderr).toContain(text);
  }
});

test("the chat shows a plugin's output as text, asks its prompts, and outlives its errors", async () => {
  const server = await modelServer(SCRIPT);
  const terminal = startTerminal(machineWith({ noisy: NOISY }), ['--yolo', ...serverFlags(server)]);
  const answer = async (prompt: string, keys: string) => {
    await expect.poll(terminal.screen).toMatch(new RegExp(`${prompt}.*Esc`, 'is'));
    terminal.type(keys);
  };

  await terminal.waitFor('scripted');
  terminal.send('/paint');
  await terminal.waitFor(/first line\n\s*second line/);
  terminal.send('/greet');
  await answer('Your name', KEYS.escape);
  await terminal.waitFor('Its question was not answered.');
  terminal.send('/greet');
  await answer('not answered.*Your name', `Ada${KEYS.enter}`);
  await answer('Your token', `hunter2${KEYS.enter}`);
  await terminal.waitFor('Hello Ada, with 7 characters');
  terminal.send('Go');
  await terminal.waitFor(/stray throw.*A plugin replaced this reply with:\]\s+A dog\./s);
  terminal.send('/exit');

  expect(await terminal.exit()).toEqual({ code: 0, restored: true });
  expect(terminal.output()).not.toContain('\x1b[2J');
  expect(terminal.output()).not.toContain('hunter2');
});
