import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { ApprovalRequest, EngineOptions, TurnEvent } from '../../src/frontends/library/api.ts';
import { resultsSent, write } from '../support/calls.ts';
import { startLibrary } from '../support/library.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Script } from '../support/model-server/index.ts';

async function open(script: Script, options?: EngineOptions, files?: Record<string, string>) {
  const machine = createMachine(files);
  const server = await modelServer(script);
  const engine = await startLibrary(machine, server, options);
  const exists = (name: string) => existsSync(join(machine.project, name));

  return { machine, server, engine, exists, chat: await engine.openChat() };
}

test('a turn tells its steps and calls in order, and returns the files that changed', async () => {
  const script = [{ calls: [write('a.txt', 'one\n')] }, { text: 'Written.' }];
  const { chat } = await open(script, { approve: async () => true });
  const events: TurnEvent[] = [];
  const result = await chat.send('Write it.', { onEvent: (event) => events.push(event) });

  expect(result).toMatchObject({
    outcome: 'done',
    text: 'Written.',
    files: [{ path: 'a.txt', change: 'added' }],
  });
  expect(events.slice(0, 5)).toMatchObject([
    { type: 'step' },
    {
      type: 'tool_start',
      call: { name: 'write_file', subject: 'a.txt', diff: expect.stringContaining('+one') },
    },
    { type: 'tool_end', isError: false },
    { type: 'step' },
    { type: 'text' },
  ]);
});

test("a result holds that turn's own cost", async () => {
  const { chat } = await open(() => ({ text: 'Yes.', usage: { input: 1_000_000, output: 0 } }), {
    provider: 'openai',
    model: 'gpt-4o',
    apiKey: 'test-key-123456',
  });
  const [first, second] = [await chat.send('One'), await chat.send('Two')];

  expect(first.cost).toBeGreaterThan(0);
  expect(second.cost).toBe(first.cost);
});

test.each([
  ['no callback', undefined, 'cannot ask for approval'],
  ['a reason', () => ({ deny: 'Not on Fridays.' }), 'Not on Fridays.'],
  ['a value that is merely truthy', () => 'no', 'denied'],
  ['no value', () => undefined, 'denied'],
])('approval with %s denies the call', async (_name, approve, told) => {
  const { chat, server, exists } = await open([{ calls: [write('a.txt', '')] }, { text: 'Left.' }], {
    approve,
  });

  await chat.send('Write it.');

  expect(exists('a.txt')).toBe(false);
  expect(resultsSent(server)[0]).toContain(told);
});

test.each(['approve', 'onEvent'])('what %s throws stops the turn and rejects it alone', async (name) => {
  const fault = () => {
    throw new Error('A fault of the caller.');
  };
  const { chat, exists } = await open(
    ({ messages }) =>
      messages.at(-1)?.text === 'Again' ? { text: 'Fine.' } : { calls: [write('a.txt', '')] },
    { approve: fault },
  );

  await expect(chat.send('Write it.', name === 'onEvent' ? { onEvent: fault } : {})).rejects.toThrow(
    'A fault',
  );
  expect(exists('a.txt')).toBe(false);
  expect(await chat.send('Again')).toMatchObject({ outcome: 'done', text: 'Fine.' });
});

test('a signal stops its own turn and no other, whether that waits or runs', async () => {
  const { chat, server } = await open([{ stall: 'before_headers' }, { text: 'Third.' }]);
  const [running, waiting] = [new AbortController(), new AbortController()];
  const turns = [
    chat.send('First', { signal: running.signal }),
    chat.send('Second', { signal: waiting.signal }),
    chat.send('Third'),
  ];

  await expect.poll(() => server.requests.length).toBe(1);
  waiting.abort();
  running.abort();

  expect((await Promise.all(turns)).map(({ outcome }) => outcome)).toEqual([
    'interrupted',
    'interrupted',
    'done',
  ]);
  expect(server.requests[1]?.raw).not.toContain('Second');
});

test('closing withdraws a pending approval, ends the turns, and refuses further work', async () => {
  const requests: ApprovalRequest[] = [];
  const { chat, engine, exists } = await open([{ calls: [write('a.txt', '')] }], {
    approve: (request) => new Promise(() => requests.push(request)),
  });
  const turns = Promise.all([chat.send('Write it.'), chat.send('Next')]);

  await expect.poll(() => requests.length).toBe(1);
  await Promise.all([engine.close(), engine.close(), chat.close()]);

  expect(await turns).toMatchObject([{ outcome: 'interrupted' }, { outcome: 'interrupted' }]);
  expect(requests[0]?.signal.aborted).toBe(true);
  expect(exists('a.txt')).toBe(false);
  await expect(chat.send('More')).rejects.toThrow('is closed');
  await expect(engine.openChat()).rejects.toThrow('is closed');
});

test('two chats of one engine run at once, and each hears only itself', async () => {
  const { chat, engine } = await open(({ messages }) => ({ text: `${messages.at(-1)?.text}!`, delayMs: 5 }));
  const heard = ['', ''];

  await Promise.all(
    [chat, await engine.openChat()].map((each, index) =>
      each.send(`Chat ${index}`, {
        onEvent(event) {
          heard[index] += event.type === 'text' ? event.text : '';
        },
      }),
    ),
  );

  expect(heard).toEqual(['Chat 0!', 'Chat 1!']);
});

test('an @ in the text attaches no file', async () => {
  const { chat, server } = await open([{ text: 'No.' }], {}, { 'notes.txt': 'private words' });

  await chat.send('Show @notes.txt');

  expect(server.requests[0]?.raw).not.toContain('private words');
});

test("the workspace's own settings are ignored with a notice, unless trusted", async () => {
  const files = { '.banana/settings.local.json': '{ "yolo": true }' };
  const script = [{ calls: [write('a.txt', '')] }, { text: 'Done.' }];
  const notices: string[] = [];
  const wary = await open(script, { onNotice: ({ text }) => notices.push(text) }, files);
  const trusting = await open(script, { trust: true }, files);

  await Promise.all([wary.chat.send('Write it.'), trusting.chat.send('Write it.')]);

  expect([wary.exists('a.txt'), trusting.exists('a.txt')]).toEqual([false, true]);
  expect(notices.join()).toContain('Ignored');
});

test('bad input rejects with the cause and a code', async () => {
  const { machine, server, engine, chat } = await open([]);
  const cases = [
    [() => startLibrary(machine, server, { sandboxed: true }), 'no option "sandboxed"'],
    [() => startLibrary(machine, server, { yolo: 'false' }), '"yolo" of createEngine must be true or false'],
    [() => startLibrary(machine, server, { workspace: join(machine.project, 'gone') }), 'does not exist'],
    [() => engine.openChat({ resume: '../other' }), 'no saved chat'],
    [() => engine.openChat('an id'), 'must be an object'],
    [() => chat.send(' '), 'must have some text'],
    [() => chat.send({ text: 'Hello' }), 'must be a string'],
  ] as const;

  for (const [attempt, cause] of cases) {
    await expect(attempt()).rejects.toMatchObject({
      code: 'config',
      message: expect.stringContaining(cause),
    });
  }
});
