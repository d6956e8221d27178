import { expect, test } from 'vitest';
import { read, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

test('the same call failing the same way three times ends the turn and says why', async () => {
  const server = await modelServer(() => ({ calls: [read('a.txt'), shell('echo "pid $$"; exit 1')] }));
  const chat = await openChat(createMachine({ 'a.txt': 'a' }), server, { yolo: true });

  expect(await chat.send('go')).toEqual({
    outcome: 'failed',
    failure: { code: 'loop', message: expect.stringMatching(/execute_command.*3 times/) },
  });
  expect(server.requests).toHaveLength(3);
});

test('a check that keeps failing between different edits is not a loop', async () => {
  const attempts = [1, 2, 3, 4].map((number) => ({
    calls: [write('a.txt', `try ${number}`), shell('exit 1')],
  }));
  const server = await modelServer([...attempts, { text: 'I could not fix it.' }]);
  const chat = await openChat(createMachine(), server, { yolo: true });

  expect((await chat.send('go')).outcome).toBe('done');
});

test('a turn stops at maxSteps, and the next message carries on', async () => {
  const machine = createMachine({ 'a.txt': 'a' });
  const step = { calls: [read('a.txt')] };
  const server = await modelServer([step, step, { text: 'Finished.' }]);

  machine.configure({ maxSteps: 2 });

  const chat = await openChat(machine, server);

  expect(await chat.send('go')).toMatchObject({
    failure: { code: 'loop', message: expect.stringContaining('maxSteps') },
  });
  expect(await chat.send('go on')).toEqual({ outcome: 'done', text: 'Finished.' });
});

test('an interrupted reply keeps the text that the user saw', async () => {
  const server = await modelServer([{ text: 'First I will', stall: 'mid_stream' }, { text: 'Fine.' }]);
  const chat = await openChat(createMachine(), server);
  const turn = chat.send('go');
  const shown = () => chat.events.map((event) => (event.type === 'text_delta' ? event.text : '')).join('');

  await expect.poll(shown).toBe('First I will');
  chat.client.interrupt(chat.id);

  expect(await turn).toEqual({ outcome: 'interrupted' });

  await chat.send('no, do this');

  expect(server.requests[1]?.messages[1]).toMatchObject({ role: 'assistant', text: 'First I will' });
});

test("a provider failure keeps the user's message for the next turn", async () => {
  const server = await modelServer([{ fail: { status: 401 } }, { text: 'Fine.' }]);
  const chat = await openChat(createMachine(), server);

  expect(await chat.send('the task')).toMatchObject({ outcome: 'failed', failure: { code: 'auth' } });

  await chat.send('try again');

  expect(server.requests[1]?.raw).toContain('the task');
});

test('usage adds up over the steps of a chat, and survives a resume', async () => {
  const machine = createMachine({ 'a.txt': 'a' });
  const usage = { input: 100, cacheRead: 40, cacheWrite: 0, output: 7 };
  const server = await modelServer([
    { calls: [read('a.txt')], usage },
    { text: 'Done.', usage },
  ]);
  const chat = await openChat(machine, server);

  await chat.send('go');
  await chat.client.close();

  const resumed = await openChat(machine, server, { resume: chat.id });

  expect(resumed.status.spending.usage).toEqual({ input: 200, cacheRead: 80, cacheWrite: 0, output: 14 });
});
