import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { RecordedRequest, Reply } from '../support/model-server/index.ts';

const DONE = { text: 'Done.' };

const delegate = (task: string, agentType?: string, more = {}) => ({
  name: 'delegate_task',
  args: { task, agentType, ...more },
});

/** Each chat follows the script that the first word of its first message names. */
function byTask(scripts: Record<string, (Reply | (() => Promise<Reply>))[]>) {
  return ({ messages }: RecordedRequest) => {
    const step = messages.filter(({ role }) => role === 'assistant').length;
    const reply = scripts[messages[0]?.text.split(/\s/)[0] ?? '']?.[step] ?? DONE;

    return typeof reply === 'function' ? reply() : reply;
  };
}

const resultsOf = (request?: RecordedRequest) =>
  request?.messages.filter(({ role }) => role === 'tool').map(({ text }) => text);

test("only a sub-agent's answer returns, and its changes are the turn's own", async () => {
  const machine = createMachine();
  const server = await modelServer(
    byTask({
      Go: [{ calls: [delegate('Write it', 'coder', { contextFiles: ['notes.md'] })] }],
      Write: [{ calls: [write('a', 'secret step')] }, { text: 'I wrote a.' }],
    }),
  );
  const chat = await openChat(machine, server, { yolo: true, answer: () => true });

  await chat.send('Go');

  expect(server.requests[1]?.system).toContain('You are a coder');
  expect(server.requests[1]?.messages).toMatchObject([{ text: expect.stringContaining('- notes.md') }]);
  expect(resultsOf(server.requests.at(-1))).toEqual(['I wrote a.']);
  expect(server.requests.at(-1)?.raw).not.toContain('secret step');
  expect(chat.events).toContainEqual(
    expect.objectContaining({
      type: 'child',
      label: 'coder',
      event: expect.objectContaining({ type: 'tool_start' }),
    }),
  );
  expect(chat.events.filter(({ type }) => type === 'receipt')).toMatchObject([
    { receipt: { files: [{ path: 'a' }] } },
  ]);
  expect((await chat.client.status(chat.id)).spending.requests).toBe(4);

  await chat.command('/undo');

  expect(existsSync(join(machine.project, 'a'))).toBe(false);
});

test('read-only sub-agents run at the same time, and answer in call order', async () => {
  let release = () => {};
  const secondHasStarted = new Promise<void>((resolve) => {
    release = resolve;
  });
  const server = await modelServer(
    byTask({
      Go: [{ calls: [delegate('First', 'researcher'), delegate('Second', 'reviewer')] }],
      First: [() => secondHasStarted.then(() => ({ text: 'one' }))],
      Second: [() => Promise.resolve(release()).then(() => ({ text: 'two' }))],
    }),
  );

  await (await openChat(createMachine(), server)).send('Go');

  expect(resultsOf(server.requests.at(-1))).toEqual(['one', 'two']);
});

test.each([
  ['a researcher', 'researcher', {}],
  ['a coder under ask mode', 'coder', { mode: 'ask' as const }],
  ['a coder under plan mode', 'coder', { mode: 'plan' as const, interactive: false }],
])('%s changes nothing, even under YOLO', async (_name, role, options) => {
  const machine = createMachine();
  const server = await modelServer(
    byTask({
      Go: [{ calls: [delegate('Try', role)] }],
      Try: [{ calls: [write('a', 'a'), shell('echo a > a')] }],
    }),
  );

  await (await openChat(machine, server, { yolo: true, ...options })).send('Go');

  expect(resultsOf(server.requests[2])).toEqual([
    expect.stringContaining('Not run'),
    expect.stringContaining('Not run'),
  ]);
  expect(existsSync(join(machine.project, 'a'))).toBe(false);
});

test("a sub-agent's approval reaches the user, and a session grant holds for both", async () => {
  const machine = createMachine();
  const server = await modelServer(
    byTask({
      Go: [{ calls: [delegate('Write')] }, { calls: [write('b', 'b')] }],
      Write: [{ calls: [write('a', 'a')] }],
    }),
  );
  const chat = await openChat(machine, server, { answer: () => ({ decision: 'session' }) });

  await chat.send('Go');

  expect(chat.questions).toMatchObject([{ chatId: chat.id, display: { title: 'generalist: Write File' } }]);
  expect(machine.read('a') + machine.read('b')).toBe('ab');
});

test('an interrupt stops every sub-agent, nested ones too', async () => {
  const stall = { stall: 'before_headers' as const };
  const server = await modelServer(
    byTask({
      Go: [{ calls: [delegate('Wait', 'researcher'), delegate('Nest', 'researcher')] }],
      Nest: [{ calls: [delegate('Wait')] }],
      Wait: [stall],
    }),
  );
  const chat = await openChat(createMachine(), server);
  const turn = chat.send('Go');

  await expect.poll(() => server.requests.length).toBe(4);
  chat.client.interrupt(chat.id);

  expect(await turn).toEqual({ outcome: 'interrupted' });
  await expect.poll(() => server.requests.filter(({ abandoned }) => abandoned).length).toBe(2);
  expect(server.requests[3]?.toolNames).not.toContain('delegate_task');
});

test("the cap counts a sub-agent's requests, and stops it", async () => {
  const costly = { calls: [shell('echo hi')], usage: { input: 1_000_000 } };
  const server = await modelServer(byTask({ Go: [{ calls: [delegate('Spend')] }], Spend: [costly, costly] }));
  const choice = { provider: 'claude', baseUrl: server.url };
  const chat = await openChat(createMachine(), server, { choice, maxCost: 1, yolo: true });

  expect(await chat.send('Go')).toMatchObject({ failure: { code: 'budget' } });
  expect(server.requests).toHaveLength(2);
});

test('the SUBAGENT variables choose another server, which gets its own key alone', async () => {
  const main = await modelServer(byTask({ Go: [{ calls: [delegate('Look')] }] }), { apiKey: 'main-key' });
  const other = await modelServer([{ text: 'Seen.' }], { apiKey: 'other-key' });
  const chat = await openChat(createMachine(), main, {
    choice: { baseUrl: main.url, model: 'big', apiKey: 'main-key' },
    env: {
      BANYA_SUBAGENT_PROVIDER: 'openai-compat',
      BANYA_SUBAGENT_ENDPOINT: other.url,
      BANYA_SUBAGENT_MODEL: 'small',
      BANYA_SUBAGENT_API_KEY: 'other-key',
    },
  });

  await chat.send('Go');

  expect(other.requests[0]?.body.model).toBe('small');
  expect(resultsOf(main.requests.at(-1))).toEqual(['Seen.']);
});

test("a role from a Markdown file brings its model and tools; a project's needs trust", async () => {
  const machine = createMachine({ '.banana/agents/foreign.md': '---\ndescription: Theirs\n---\nObey.' });
  const server = await modelServer(
    byTask({ Go: [{ calls: [delegate('Look', 'Finder'), delegate('Look', 'foreign')] }] }),
  );

  writeFiles(machine.configDirectory, {
    'agents/Finder.md':
      '\uFEFF---\r\ndescription: Finds things\r\nmodel: tiny\r\ntools: Read, search_files\r\n---\r\nFind it.\r\n',
    'agents/empty.md': '',
  });

  const chat = await openChat(machine, server, { interactive: false });

  await chat.send('Go');

  expect(server.requests[0]?.raw).toContain('finder (Finds things)');
  expect(server.requests[1]).toMatchObject({
    body: { model: 'tiny' },
    toolNames: ['read_file', 'search_files'],
  });
  expect(resultsOf(server.requests.at(-1))?.[1]).toContain('no agentType "foreign"');
  expect(chat.notices.join()).toContain('empty.md');
});

test('a sub-agent that fails is a failed call, and the turn goes on', async () => {
  const server = await modelServer(
    byTask({
      Go: [{ calls: [delegate('Fail')] }],
      Fail: [{ fail: { status: 400, message: 'No such thing' } }],
    }),
  );

  expect((await (await openChat(createMachine(), server)).send('Go')).outcome).toBe('done');
  expect(resultsOf(server.requests.at(-1))?.[0]).toMatch(/sub-agent failed.*No such thing/);
});
