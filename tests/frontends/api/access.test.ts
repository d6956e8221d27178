import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addressOf } from '../../../src/frontends/api/main.ts';
import { openSocket, startApi } from '../../support/api.ts';
import { serverFlags, shell } from '../../support/calls.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { serveInProcess, TOKEN } from './in-process.ts';

const REFUSAL = { type: 'error', message: 'Unauthorized: Invalid token' };

/** `fetch` would not send a `Host` of ours. */
async function ask(url: string, headers: Record<string, string>) {
  const [response] = await once(get(`${url}/api/status`, { headers }), 'response');

  response.resume();

  return response;
}

test('it starts with no config, prints a new token once, and keeps one of any length', async () => {
  const machine = createMachine();
  const path = join(machine.configDirectory, 'token.json');
  const first = await startApi(machine);

  expect(first.token).toMatch(/^[\da-f]{32}$/);
  expect(first.output.stdout).toContain(first.token);
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect((await first.http('/api/status')).body).toEqual({ status: 'running', provider: null, model: null });
  expect((await first.http('/api/docs')).body.docs).toContain('# Banana');
  expect((await (await first.connect()).chat('Hi')).message).toContain('No model is set up');

  const busy = await machine.run(['--api', new URL(first.url).port]);

  expect(busy).toMatchObject({ code: 1, stderr: expect.stringContaining('it is in use') });

  writeFiles(machine.configDirectory, { 'token.json': '\ufeff{"token": "quince"}\r\n' });

  const second = await startApi(machine);

  expect((await fetch(`${second.url}/api/status?token=quince`)).status).toBe(200);
  expect(JSON.stringify(second.output)).not.toContain('quince');
  expect(readFileSync(path, 'utf8')).toContain('quince');
});

test('the flags choose the address', () => {
  expect(addressOf({ api: true })).toEqual({ host: '127.0.0.1', port: 3000 });
  expect(addressOf({ api: 'abc', host: '' })).toEqual({ host: '127.0.0.1', port: 3000 });
  expect(addressOf({ api: '81', expose: true })).toEqual({ host: '0.0.0.0', port: 81 });
  expect(addressOf({ api: '81', expose: true, host: '[::1]' })).toEqual({ host: '::1', port: 81 });
  expect(() => addressOf({ api: '70000' })).toThrow('no port 70000');
});

test('without the token a route answers 401, and a socket is closed before it gets an engine', async () => {
  const { url, engines } = await serveInProcess();

  for (const path of ['/api/status', '/api/config?token=', `/api/sessions?token=${TOKEN}x`, '/nothing']) {
    const response = await fetch(url + path, { headers: { authorization: 'Bearer wrong' } });

    expect([response.status, await response.json()]).toEqual([401, { error: REFUSAL.message }]);
  }

  for (const frame of [
    { type: 'auth', token: 'a' },
    { type: 'auth' },
    { type: 'chat', text: 'Hi', token: TOKEN },
  ]) {
    const client = await openSocket(`${url}/?token=${TOKEN}`);

    client.send(frame);
    client.send({ type: 'auth', token: TOKEN });
    client.send({ type: 'list_sessions' });

    expect(await client.closed).toBe(1008);
    expect(client.frames).toEqual([REFUSAL]);
  }

  expect(engines).toHaveLength(1);
});

test('a socket with no token is closed when it stays silent or sends too much', async () => {
  const patient = await serveInProcess();
  const silent = await openSocket((await serveInProcess([], { limits: { authenticationMs: 20 } })).url);
  const talker = await openSocket(patient.url);

  talker.socket.send('x'.repeat(300_000), { fin: false });
  await talker.closed;

  expect(await silent.closed).toBe(1008);
  expect(JSON.stringify(talker.frames)).not.toContain('in time');
});

test('a token that arrives while the server is busy is in time', async () => {
  const authenticationMs = 500;
  const client = await openSocket((await serveInProcess([], { limits: { authenticationMs } })).url);
  const reply = client.request({ type: 'auth', token: TOKEN });

  // The server shares this thread, so it can read nothing until its deadline has passed.
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, authenticationMs + 100);

  expect(await reply).toEqual({ type: 'auth_success' });
});

test('under --no-auth there is a warning and no handshake, and a web page is still kept out', async () => {
  const machine = createMachine();
  const page = 'http://localhost:5173';

  machine.configure({ api: { allowedOrigins: [`${page}/`, 'app://banana'], allowedHosts: ['Box.test'] } });

  const { url, output } = await startApi(machine, ['--no-auth']);
  const status = async (headers: Record<string, string>) => (await ask(url, headers)).statusCode;

  expect((await (await openSocket(url)).request({ type: 'list_sessions' })).sessions).toEqual([]);
  expect(output.stderr).toContain('Anyone who reaches the port can run commands');

  const refused: Record<string, string>[] = [
    { origin: 'https://page.test' },
    { origin: 'http://localhost:5174' },
    { origin: 'null' },
    { host: 'page.test', origin: 'http://page.test' },
    { host: 'localhost.page.test' },
    { 'sec-fetch-site': 'cross-site' },
  ];

  for (const headers of refused) {
    expect(await status(headers)).toBe(403);
    await expect(openSocket(url, { headers })).rejects.toThrow('403');
  }

  const welcome: Record<string, string>[] = [
    { origin: url },
    { origin: 'app://banana' },
    { host: 'box.test:80' },
  ];

  for (const headers of welcome) {
    expect(await status(headers)).toBe(200);
    await openSocket(url, { headers });
  }

  expect((await ask(url, { origin: page })).headers['access-control-allow-origin']).toBe(page);
});

test("an allowed page's preflight needs no token, and a wildcard is no origin", async () => {
  const origin = 'https://app.test';
  const { url } = await serveInProcess([], { config: { api: { allowedOrigins: [origin] } } });
  const headers = { origin, 'access-control-request-headers': 'authorization' };
  const preflight = await fetch(`${url}/api/voice`, { method: 'OPTIONS', headers });
  const refused = await fetch(`${url}/api/status`, { headers: { origin } });

  expect(preflight.headers.get('access-control-allow-headers')).toBe('authorization');
  expect([refused.status, refused.headers.get('access-control-allow-origin')]).toEqual([401, origin]);
  await expect(serveInProcess([], { config: { api: { allowedOrigins: ['*'] } } })).rejects.toThrow(
    'not an origin',
  );
});

test('a signal closes the sockets, ends the running command and ends the server', async () => {
  const machine = createMachine();
  const model = await modelServer([{ calls: [shell('echo $$ > pid; exec sleep 600')] }]);
  const api = await startApi(machine, [...serverFlags(model), '--yolo']);
  const client = await api.connect();

  client.send({ type: 'chat', text: 'Wait' });
  await expect.poll(() => machine.read('pid')).toMatch(/^\d+\n$/);
  api.child.kill('SIGTERM');

  expect(await client.closed).toBe(1001);
  expect((await api.finished).code).toBe(143);
  expect(() => process.kill(Number(machine.read('pid')), 0)).toThrow('ESRCH');
});
