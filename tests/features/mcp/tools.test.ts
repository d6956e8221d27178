import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { configureServers, mcpChat, sample } from './setup.ts';

const MANY = Array.from({ length: 200 }, (_, index) => ({
  name: `tool_${index}`,
  description: `Handles topic${index}x.`,
}));

function machineWith(servers: Record<string, { entry: object }>) {
  const machine = createMachine({ 'a.txt': 'the real file' });

  configureServers(
    machine,
    Object.fromEntries(Object.entries(servers).map(([name, { entry }]) => [name, entry])),
  );

  return machine;
}

test('a tool is offered under its own name, and asked about with all its arguments', async () => {
  const chat = await mcpChat(machineWith({ one: sample() }));

  expect(await chat.call('echo', { text: 'hi', more: [1] })).toBe('sample ran echo {"text":"hi","more":[1]}');
  expect(chat.questions).toMatchObject([
    {
      kind: 'approve',
      display: { subject: 'one: echo', details: JSON.stringify({ text: 'hi', more: [1] }, null, 2) },
    },
  ]);
});

test('text parts are joined, an image is passed on by its real type, and a long result is cut and saved', async () => {
  const chat = await mcpChat(machineWith({ one: sample({ tools: ['picture', 'flood', 'fail'] }) }));

  expect(await chat.call('picture')).toContain('first\n[Left out: 3 bytes of image/png.]\nsecond');
  expect(chat.model.requests.at(-1)?.raw).toContain('data:image/png;base64,iVBOR');

  const long = (await chat.call('flood', { bytes: 2_000_000 })) ?? '';

  expect(long.length).toBeLessThan(25_000);
  expect(readFileSync(/ in (.*\.log)\]/.exec(long)?.[1] ?? '', 'utf8')).toHaveLength(2_000_010);
  expect(await chat.call('flood', { bytes: 34_000_000 })).toContain('over 32 MiB');

  await chat.call('fail');
  expect(
    chat.events.findLast((event) => event.type === 'message' && event.message.role === 'tool'),
  ).toMatchObject({
    message: { isError: true, content: [{ text: 'no such row' }] },
  });
});

test('progress is shown live, and an interrupt or a timeout cancels the call at the server', async () => {
  const server = sample({ tools: ['wait'] });
  const hasty = sample({ tools: ['wait'] });
  const chat = await mcpChat(
    machineWith({ server, hasty: { entry: { ...hasty.entry, timeoutSeconds: 0.5 } } }),
  );
  const waiting = chat.call('wait');

  await expect
    .poll(() => chat.events)
    .toContainEqual(expect.objectContaining({ type: 'tool_output', text: '1/2 working\n' }));
  chat.client.interrupt(chat.id);
  await waiting;
  await expect.poll(server.calls).toEqual(['wait', 'cancelled']);

  expect(await chat.call('hasty_wait')).toContain('no answer for 0.5 s');
  await expect.poll(hasty.calls).toContain('cancelled');
});

test('a server shadows nothing, odd names get aliases, and only an unusable tool is dropped', async () => {
  const union = {
    name: 'either',
    inputSchema: { type: 'object', anyOf: [{ required: ['a'] }, { required: ['b'] }] },
  };
  const loose = { name: 'loose', inputSchema: { type: 'object', properties: { list: { type: 'array' } } } };
  const broken = { name: 'broken', inputSchema: { type: 'string' } };
  const tools = ['read_file', 'run_command', 'a.b', 'a/b', 'x'.repeat(80), 'echo', union, loose, broken];
  const machine = machineWith({ one: sample({ tools }), two: sample({ label: 'second' }) });
  const chat = await mcpChat(machine);

  expect(await chat.call('read_file', { filepath: 'a.txt' })).toContain('the real file');
  expect(await chat.call('one_read_file')).toBe('sample ran read_file {}');
  expect(await chat.call('one_run_command')).toBe('sample ran run_command {}');
  expect(await chat.call('two_echo')).toBe('second ran echo {}');
  expect(await chat.throughPair('either', { a: 1 })).toBe('sample ran either {"a":1}');
  expect(chat.notices).toEqual([expect.stringContaining('The tool broken is left out')]);

  const names = chat.offered() ?? [];

  expect(names.filter((name) => !/^[\w-]{1,64}$/.test(name) || /either|loose|broken/.test(name))).toEqual([]);
  expect(new Set(names.filter((name) => /^one_(a_b|x+)_/.test(name))).size).toBe(3);

  const again = await mcpChat(machine);

  await again.send('Hello.');
  expect(again.offered()).toEqual(names);
});

test('every wire format takes the list of tools', async () => {
  const union = { name: 'either', inputSchema: { type: 'object', oneOf: [{ required: ['a'] }] } };
  const machine = machineWith({ one: sample({ tools: ['a.b', union, { name: 'bare', inputSchema: {} }] }) });
  const model = await modelServer(() => ({ text: 'Done.' }));

  for (const provider of ['claude', 'openai', 'gemini', 'ollama', 'mistral']) {
    const choice = { provider, model: 'scripted', baseUrl: model.url, apiKey: 'key' };
    const chat = await mcpChat(machine, { choice });

    expect(await chat.send('Hello.')).toMatchObject({ outcome: 'done' });
    expect(model.requests.at(-1)?.toolNames).toContain('bare');
  }

  expect(new Set(model.requests.map(({ wire }) => wire)).size).toBe(5);
});

test('200 tools leave the first request small, and are found and called through the pair', async () => {
  const chat = await mcpChat(machineWith({ big: sample({ tools: MANY }), small: sample() }));
  const found = (await chat.search('topic137x')) ?? '';

  expect(Buffer.byteLength(chat.model.requests[0]?.raw ?? '')).toBeLessThan(16_000);
  expect(chat.offered()).toContain('echo');
  expect(found).toMatch(/^## tool_137 \(big\)\nHandles topic137x.\nArguments: \{"type":"object"/);
  expect((await chat.search('handles'))?.length).toBeLessThan(9000);
  expect(await chat.search('')).toContain('tool_199');
  expect(await chat.throughPair('tool_137', { text: 'a' })).toBe('sample ran tool_137 {"text":"a"}');
  expect(await chat.call('call_mcp_tool', { name: 'tool_1', arguments: '{"text":"b"}' })).toContain('"b"');
  expect(await chat.throughPair('tool_999')).toContain('no MCP server offers "tool_999"');
});

test('rules and grants hold through the pair for the real tool, and a denial under any alias', async () => {
  const server = sample({ tools: [...MANY, 'drop.table'] });
  const machine = machineWith({ server });

  machine.configure({
    permissions: { allow: ['tool:tool_1', 'tool:call_mcp_tool'], deny: ['tool:Tool_2', 'tool:drop.table'] },
  });

  const chat = await mcpChat(machine, { answer: () => ({ decision: 'session' }) });

  for (const name of ['tool_1', 'tool_3', 'tool_3', 'tool_4']) {
    await chat.throughPair(name);
  }

  expect(chat.questions).toMatchObject([
    { sessionScope: 'the tool tool_3' },
    { sessionScope: 'the tool tool_4' },
  ]);
  expect(await chat.throughPair('tool_2')).toContain('denies the tool tool_2');
  expect(await chat.search('drop table')).toContain('No tool matches');
  expect(server.calls()).toEqual(['tool_1', 'tool_3', 'tool_3', 'tool_4']);
});

test('a late server, a new tool and a resume all leave the start of the request as it was', async () => {
  const late = sample({ tools: ['echo', 'tardy'], late: true, label: 'late' });
  const machine = machineWith({ late, early: sample({ tools: ['echo', 'grow'] }) });
  const chat = await mcpChat(machine, { eager: true });

  await expect.poll(chat.report).toContain('early is connected');
  await chat.call('grow');
  late.go();
  await expect.poll(chat.report).toMatch(/late is connected[\s\S]*Tools: 3/);
  expect(await chat.throughPair('tardy')).toContain('late ran tardy');
  expect(await chat.throughPair('sprout')).toContain('sample ran sprout');
  expect(chat.model.requests.at(-1)?.raw).toContain('late, through search_mcp_tools: late_echo, tardy.');
  await chat.client.close();

  const resumed = await mcpChat(machine, { resume: true });

  expect(await resumed.call('echo')).toContain('sample ran echo');

  const starts = [...chat.model.requests, ...resumed.model.requests].map(({ system, body }) =>
    JSON.stringify([system, body.tools]),
  );

  expect(new Set(starts).size).toBe(1);
});

test('the list of tools is the same whichever server connects first', async () => {
  async function toolsWhenLate(name: 'one' | 'two') {
    const servers = {
      one: sample({ tools: ['echo', 'first'], late: name === 'one' }),
      two: sample({ tools: ['echo', 'second'], late: name === 'two' }),
    };
    const chat = await mcpChat(machineWith(servers), { eager: true });

    await expect.poll(chat.report).toContain('is connected');
    servers[name].go();
    await expect.poll(chat.report).not.toContain('is connecting');
    await chat.send('Hello.');

    return JSON.stringify(chat.model.requests[0]?.body.tools);
  }

  const tools = await toolsWhenLate('one');

  expect(tools).toContain('two_echo');
  expect(await toolsWhenLate('two')).toBe(tools);
});

test('a prompt is a command that asks for what is missing, and a resource is a mention', async () => {
  const chat = await mcpChat(machineWith({ one: sample() }), { answer: () => 'b.ts' });

  expect(await chat.client.listCommands()).toContainEqual({
    name: '/one:review',
    description: 'Review a file',
  });
  expect(await chat.command('/one:review "my a.ts" speed and size')).toEqual({
    send: { text: 'Review @my a.ts for speed and size.', literal: true },
  });
  expect(await chat.command('/one:review')).toMatchObject({ send: { text: 'Review @b.ts for bugs.' } });
  expect(await chat.client.suggest(chat.id, 'diary')).toContainEqual({
    value: '@one:notes://today',
    label: 'one:notes://today',
    hint: 'Diary',
  });

  await chat.send('Sum up @one:notes://today, please.');
  expect(chat.model.requests.at(-1)?.raw).toContain('Text of notes://today"');
});

test("a model's key in a prompt's text is hidden", async () => {
  const key = 'sk-ant-0123456789abcdef';
  const chat = await mcpChat(machineWith({ one: sample() }), { env: { ANTHROPIC_API_KEY: key } });

  expect(await chat.command(`/one:review ${key}`)).toMatchObject({
    send: { text: expect.stringContaining('hidden by Banana') },
  });
});

test("a server's form is put to the user, and a bad number is asked for again", async () => {
  const answers = [{ decision: 'once' } as const, true, 'Oslo', 'a few', '3', 'true'];
  const chat = await mcpChat(machineWith({ one: sample({ tools: ['form'] }) }), {
    answer: () => answers.shift(),
  });

  expect(JSON.parse((await chat.call('form')) ?? '')).toEqual({
    action: 'accept',
    content: { city: 'Oslo', days: 3, hotel: true },
  });
});
