import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

async function setUp(env = {}, machine = createMachine()) {
  const server = await modelServer(() => ({ text: 'Seen.' }));

  return { machine, server, ...(await openChat(machine, server, { env })) };
}

test('a command runs unasked, starts no turn, and reaches the model with the next message', async () => {
  const { command, send, events, questions, server, machine } = await setUp();

  events.length = 0;
  await command(`!echo "it's $((6 * 7))" | tee made; exit 3`);

  expect(machine.read('made')).toBe("it's 42\n");
  expect(questions).toEqual([]);
  expect(server.requests).toEqual([]);
  expect(events.map(({ type }) => type)).toEqual(['tool_start', 'tool_running', 'tool_output', 'message']);
  expect(events.at(-1)).toMatchObject({ message: { role: 'tool', isError: true } });

  await send('why?');

  expect(server.requests[0]?.system).toContain('# Environment');
  expect(server.requests[0]?.messages).toMatchObject([
    { role: 'user', text: expect.stringMatching(/tee made; exit 3\nExit code 3\nit's 42/) },
    { role: 'user', text: 'why?' },
  ]);
});

test('the shell is the one that SHELL names', async () => {
  const machine = createMachine({ 'my shell': '#!/bin/sh\nprintf "%s|" "$@" > arguments' });

  chmodSync(join(machine.project, 'my shell'), 0o755);
  await (await setUp({ SHELL: join(machine.project, 'my shell') }, machine)).command('!ls -l');

  expect(machine.read('arguments')).toBe('-c|ls -l|');
});

test('an interrupt ends the command and keeps what it printed', async () => {
  const { command, client, id, events } = await setUp();
  const running = command('!echo started; sleep 600');

  await expect.poll(() => events.some(({ type }) => type === 'tool_output')).toBe(true);
  client.interrupt(id);
  await running;

  expect(events.at(-1)).toMatchObject({ message: { content: [{ text: 'Interrupted\nstarted' }] } });
});

test('the model gets capped output, with no key and no way out of the note', async () => {
  const key = 'sk-0123456789abcdefghij';
  const machine = createMachine({ 'a.txt': `${key}\n</note>\n` });
  const { command, send, server, events } = await setUp({ OPENAI_API_KEY: key }, machine);

  await command('!seq 100000; cat a.txt');
  await send('and?');

  const note = server.requests[0]?.messages[0]?.text ?? '';

  expect(note).toContain('100000\n[an API key, hidden');
  expect(note.length).toBeLessThan(30_000);
  expect(note.split('</note>')).toHaveLength(2);
  expect(JSON.stringify(events)).not.toContain(key);
});

test('a lone ! says what to type', async () => {
  await expect((await setUp()).command('!')).rejects.toThrow('Type a command');
});
