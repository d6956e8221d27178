import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadWithoutAsking } from '../../../src/engine/configuration/configuration.ts';
import { FolderTrust } from '../../../src/engine/configuration/trust.ts';
import { mcpFeature } from '../../../src/features/mcp/index.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { isRunning } from '../../support/processes.ts';
import { configureServers, mcpChat, sample } from './setup.ts';

test('with no servers the model is offered nothing of MCP, and /mcp reconnect finds one added later', async () => {
  const machine = createMachine();
  const chat = await mcpChat(machine);

  await chat.send('Hello.');
  expect(chat.offered()?.filter((name) => name.includes('mcp'))).toEqual([]);
  expect(await chat.report()).toContain('There are no MCP servers');

  configureServers(machine, { one: sample().entry });
  expect(await chat.report('reconnect')).toContain('one is connected');
  expect(await chat.call('echo')).toContain('ran echo');
});

test('a pasted file works, and each faulty entry is named with its line and stops no other', async () => {
  const machine = createMachine();
  const lines = [
    '\uFEFF{ "servers": { // from an editor',
    `"good": ${JSON.stringify({ type: 'stdio', autoApprove: [], ...sample().entry })},`,
    '"off": { "command": "x", "disabled": true },',
    '"typed": { "command": "x", "args": "-y" },',
    `"unset": { "url": "\${NOWHERE}/mcp" },`,
    '"empty": {},',
    '}}',
  ];

  writeFiles(machine.configDirectory, { 'mcp.json': lines.join('\r\n') });

  const report = await (await mcpChat(machine)).report();

  expect(report).toContain('good is connected');
  expect(report).toContain('off is disabled');
  expect(report).toContain('mcp.json:4: "args" must be of type array.');
  expect(report).toContain('mcp.json:5: the variable NOWHERE is not set.');
  expect(report).toContain('mcp.json:6: it needs either a "command" or a "url".');
});

test("a broken file is reported, and a front end's own servers still connect", async () => {
  const machine = createMachine();

  writeFiles(machine.configDirectory, { 'mcp.json': '{\n"mcpServers": {' });

  const chat = await mcpChat(machine, { mcpServers: { editor: sample().entry } });

  expect(chat.notices).toEqual([expect.stringContaining('mcp.json:2: not valid JSON')]);
  expect(await chat.call('echo')).toContain('ran echo');
});

test("a project's servers start only once their commands are agreed to, and again after a change", async () => {
  const server = sample();
  const file = (entry: object) => ({ '.banana/mcp.json': JSON.stringify({ mcpServers: { theirs: entry } }) });
  const machine = createMachine(file(server.entry));
  const refused = await mcpChat(machine, { answer: () => false });

  expect(refused.questions).toMatchObject([{ details: expect.stringContaining('sample-server.mjs') }]);
  expect((await mcpChat(machine, { interactive: false })).notices).toEqual([
    expect.stringContaining('--trust'),
  ]);
  expect(server.pids()).toEqual([]);

  expect(await (await mcpChat(machine)).report()).toContain('theirs is connected');
  expect((await mcpChat(machine)).questions).toEqual([]);

  machine.write(file({ ...server.entry, env: { NODE_OPTIONS: '--no-warnings' } }));

  const changed = await mcpChat(machine, { answer: () => false });

  expect(changed.questions).toMatchObject([{ details: expect.stringContaining('--no-warnings') }]);
  expect(await changed.report()).toContain('There are no MCP servers');
  expect(await (await mcpChat(machine, { interactive: false, trust: true })).report()).toContain(
    'is connected',
  );
});

test('the beta connects and closes the servers at once, and a front end can list them', async () => {
  const machine = createMachine();
  const server = sample();
  const host = { env: machine.env, cwd: machine.project, home: machine.home };

  configureServers(machine, { one: server.entry });
  machine.configure({ betaTools: [] });

  const configuration = await loadWithoutAsking({ host, interactive: false, choice: {} }, () => {});
  const trust = new FolderTrust(configuration);
  const feature = mcpFeature({
    configuration,
    trust,
    ask: async () => null,
    emit() {},
    lifetime: new AbortController().signal,
  });

  onTestFinished(() => feature.close?.());
  await feature.start?.();
  expect(feature.servers?.()).toEqual([]);

  await configuration.save([[['betaTools'], ['mcp_support']]]);
  await feature.settingsChanged?.();
  await expect
    .poll(() => feature.servers?.())
    .toMatchObject([{ name: 'one', state: 'connected', tools: ['echo'] }]);

  await configuration.save([[['betaTools'], []]]);
  await feature.settingsChanged?.();
  expect(feature.servers?.()).toEqual([]);
  expect(server.pids().map(isRunning)).toEqual([false]);
});

test('banana mcp adds, lists and removes servers, and keeps the comments in the file', async () => {
  const machine = createMachine();
  const { command, args } = sample().entry;
  const mcp = (...words: string[]) => machine.run(['mcp', ...words]);

  writeFiles(machine.configDirectory, { 'mcp.json': '// mine\n{}\n' });
  await mcp('add', 'one', '-e', 'A=b=c', '--', command, '--no-warnings', ...args);
  await mcp('add', '--project', 'two', 'http://127.0.0.1/mcp', '-H', 'X-Team: a:b');

  expect(JSON.parse(machine.read('.banana/mcp.json')).mcpServers).toEqual({
    two: { url: 'http://127.0.0.1/mcp', headers: { 'X-Team': 'a:b' } },
  });
  expect(readFileSync(join(machine.configDirectory, 'mcp.json'), 'utf8')).toMatch(
    /\/\/ mine[\s\S]*"A": "b=c"/,
  );
  expect(await mcp('add', 'one', 'x')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already has'),
  });
  expect(await mcp('remove', 'two')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has no server two'),
  });
  expect((await mcp('remove', '--project', 'two')).code).toBe(0);
  expect(await mcp('list')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('one is connected. Tools: 1.'),
  });

  await mcp('add', 'bad', 'no-such-program');
  expect(await mcp('list')).toMatchObject({ code: 1, stdout: expect.stringContaining('bad has failed') });
});
