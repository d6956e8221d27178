/** What Banana Code's desktop client sends. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openSocket, startApi } from '../../support/api.ts';
import { serverFlags, write } from '../../support/calls.ts';
import { createMachine, temporaryDirectory, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { serveInProcess } from './in-process.ts';

const HI = { text: 'Hi.' };
const APP = { origin: 'file://' };
const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

const savedIn = (machine) => JSON.parse(readFileSync(join(machine.configDirectory, 'config.json'), 'utf8'));

test('the origin file:// is let in with the token, and never without', async () => {
  const flags = serverFlags(await modelServer([]));
  const { url, token, http } = await startApi(createMachine(), flags);
  const [app, page] = [await openSocket(url, APP), await openSocket(url, APP)];

  expect(await app.request({ type: 'auth', token })).toEqual({ type: 'auth_success' });
  app.send({ type: 'browser_bridge_ready' });
  app.send({ type: 'browser_state', state: {} });
  expect((await app.request({ type: 'list_sessions' })).sessions).toEqual([]);
  expect((await http('/api/status', { headers: APP })).status).toBe(200);

  page.send({ type: 'list_sessions' });
  expect(await page.closed).toBe(1008);
  expect((await fetch(`${url}/api/status`, { headers: APP })).status).toBe(401);

  const open = await startApi(createMachine(), [...flags, '--no-auth']);

  await expect(openSocket(open.url, APP)).rejects.toThrow('403');
});

test('attachments reach the model as mentions do, and those that cannot are named', async () => {
  const { machine, model, connect } = await serveInProcess([HI, HI], { config: { autoTitle: false } });
  const client = await connect();
  const outside = temporaryDirectory();

  writeFiles(machine.project, { 'my "notes".txt': 'first fact', '.env': 'PRIVATE=words' });
  writeFiles(outside, { 'shot.png': Buffer.from(PNG, 'base64') });
  client.send({
    type: 'chat',
    attachments: ['my "notes".txt', { path: join(outside, 'shot.png'), name: 'shot' }, 'gone', '.env'],
  });

  const { ticketId } = await client.until('permission_requested');

  client.send({ type: 'permission_response', ticketId, allowed: false });
  expect((await client.until('attachments_dropped')).attachments).toEqual([
    { path: 'gone', reason: 'There is no such file or folder.' },
    { path: '.env', reason: expect.stringContaining('approval') },
  ]);
  expect((await client.until('done')).finalResponse).toBe('Hi.');
  expect(model.requests[0]?.raw).toMatch(/first fact.*data:image\/png/s);
  expect(model.requests[0]?.raw).not.toContain('PRIVATE');

  client.send({ type: 'chat', text: 'Make it red', browserElements: [{ selector: '#buy-now' }] });
  await client.until('done');
  expect(model.requests[1]?.raw).toContain('#buy-now');
  expect((await client.request({ type: 'chat', attachments: [7] })).message).toContain('must be a path');
  expect((await client.request({ type: 'chat', attachments: [] })).message).toContain('"text"');
});

test('the size and the grants of the chat are told, before its first turn too', async () => {
  const client = await (await serveInProcess([{ calls: [write('a.txt', 'x')] }, HI, HI])).connect();

  expect((await client.request({ type: 'get_context' })).breakdown).toMatchObject({ total: 0, chat: 0 });
  expect((await client.request({ type: 'list_permissions' })).permissions).toEqual([]);
  await client.chat('Write', () => ({ allowed: true, session: true }));

  const { total, system, chat, tools } = (await client.request({ type: 'get_context' })).breakdown;

  expect(Math.min(system, tools)).toBeGreaterThan(0);
  expect(Math.abs(total - system - chat - tools)).toBeLessThan(2);
  expect((await client.request({ type: 'list_permissions' })).permissions).toEqual([
    'changing files in the workspace',
  ]);
});

test('beta features are listed and saved', async () => {
  const { machine, model, connect } = await serveInProcess([HI, HI]);
  const client = await connect();

  expect((await client.request({ type: 'list_beta_features' })).enabled).toContain('delegate_task');
  await client.request({ type: 'set_beta_features', features: ['duck_duck_go', 'duck_duck_go'] });
  expect(savedIn(machine).betaTools).toEqual(['duck_duck_go']);
  expect((await client.request({ type: 'list_beta_features' })).features).toContainEqual(
    expect.objectContaining({ name: 'duck_duck_go', enabled: true }),
  );
  await client.chat('Hi');
  expect(model.requests[0]?.toolNames).not.toContain('delegate_task');
});

test("image generation is set up with the server's first model, and keeps it when turned off", async () => {
  const server = createServer((_request, response) => response.end('{"data":[{"id":"a"},{"id":"b"}]}'));

  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());

  const baseUrl = `http://127.0.0.1:${server.address().port}`;
  const { machine, connect } = await serveInProcess();
  const client = await connect();
  const listed = { type: 'imagegen_models', baseUrl, models: ['a', 'b'] };

  expect(await client.request({ type: 'list_imagegen_models', baseUrl: `${baseUrl}/` })).toEqual(listed);
  expect((await client.request({ type: 'set_imagegen', config: { baseUrl } })).config.imageGen.enabled).toBe(
    true,
  );
  expect(await client.request({ type: 'list_imagegen_models' })).toEqual(listed);
  await client.request({ type: 'set_imagegen', imageGen: { enabled: false } });
  expect(savedIn(machine).imageGen).toEqual({ enabled: false, baseUrl, model: 'a', realtimeProgress: true });
  expect((await client.request({ type: 'list_imagegen_models', baseUrl: 'a b' })).message).toContain(
    'not a URL',
  );
});

test("a chat is deleted, unless another socket has it, and the active one's successor is empty", async () => {
  const { model, connect } = await serveInProcess([HI, HI], { config: { autoTitle: false } });
  const [client, other] = [await connect(), await connect()];
  const { sessionId } = await client.chat('Old words');
  const deletion = { type: 'delete_session', sessionId };

  expect((await other.request(deletion)).message).toContain('is open');
  expect(await client.request(deletion)).toEqual({ type: 'session_deleted', sessionId, active: true });
  expect(await client.next()).toEqual({ type: 'sessions_list', sessions: [] });
  expect((await client.request(deletion)).type).toBe('error');
  expect((await client.chat('New')).sessionId).not.toBe(sessionId);
  expect(model.requests[1]?.raw).not.toContain('Old words');
});

test("the user's keys reach a terminal, and not the model", async () => {
  const command = 'stty -echo; echo Password:; read word; echo "length $(printf %s "$word" | wc -c)"';
  const { model, connect } = await serveInProcess(
    [{ calls: [{ name: 'execute_command_in_terminal', args: { command } }] }, HI, HI],
    { config: { autoTitle: false } },
  );
  const client = await connect();

  await client.chat('Sign in', () => ({ allowed: true }));

  const sessionId = /sessionId: (\S+)/.exec(client.frames.find(({ type }) => type === 'tool_end').result)[1];

  expect(await client.request({ type: 'terminal_input', sessionId, input: 'hunter2\n' })).toEqual({
    type: 'terminal_output',
    sessionId,
    result: expect.stringMatching(/length +7/),
  });
  expect((await client.request({ type: 'terminal_input', sessionId: 'x' })).result).toMatch(/^Error: /);
  await client.chat('Go on');
  expect(model.requests[2]?.raw).toContain('typed into the terminal');
  expect(model.requests[2]?.raw).not.toContain('hunter2');
});
