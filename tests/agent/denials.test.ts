import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { patch, read, resultsSent, serverFlags, shell } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const DONE = { text: 'Done.' };
const REASON = 'Never touch the public API.';

test('after the user denies a call, the rest of the reply is skipped and the model hears why', async () => {
  const machine = createMachine({ 'a.txt': 'one\n' });
  const calls = [read('a.txt'), patch('a.txt', 'one', '1'), shell('touch tested'), shell('touch linted')];
  const server = await modelServer([{ calls }, DONE]);
  const chat = await openChat(machine, server, { answer: () => ({ decision: 'deny', reason: REASON }) });

  expect(await chat.send('go')).toMatchObject({ outcome: 'done' });
  expect(chat.questions).toHaveLength(1);
  expect(resultsSent(server)).toEqual([
    expect.stringContaining('one'),
    expect.stringContaining(REASON),
    expect.stringContaining('the rest was skipped'),
    expect.stringContaining('the rest was skipped'),
  ]);
  expect(existsSync(join(machine.project, 'tested'))).toBe(false);
});

test('a refusal by a script skips nothing', async () => {
  const machine = createMachine({ 'a.txt': 'one\n' });
  const server = await modelServer([{ calls: [shell('touch made'), read('a.txt')] }, DONE]);

  await machine.run(['run', ...serverFlags(server), '--auto-approve=false', '--prompt', 'go']);

  expect(resultsSent(server)).toEqual([expect.stringContaining('Not run'), expect.stringContaining('one')]);
});

test("a summary keeps the reason for a denial among the user's own words", async () => {
  const machine = createMachine({ 'a.txt': 'one\n' });
  const long = { text: Array.from({ length: 400 }, (_, index) => `Point ${index}.`).join(' ') };
  const server = await modelServer([
    { calls: [patch('a.txt', 'one', '1')] },
    long,
    long,
    { text: 'A summary that leaves it out.' },
    DONE,
  ]);

  machine.configure({ betaTools: ['clean_command'] });

  const chat = await openChat(machine, server, { answer: () => ({ decision: 'deny', reason: REASON }) });

  await chat.send('go');
  await chat.send('more');
  await chat.command('/clean');
  await chat.send('on');

  expect(resultsSent(server)).toEqual([]);
  expect(server.requests.at(-1)?.messages[0]?.text).toContain(
    `<user_message>\n[On denying your call patch_file a.txt]\n${REASON}\n</user_message>`,
  );
});
