import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createMachine } from '../../support/machine.ts';
import { configureServers, mcpChat } from './setup.ts';
import { agreeingBrowser, webServer } from './web-server.ts';

function machineFor(entry: object) {
  const machine = createMachine();

  configureServers(machine, { web: entry });

  return machine;
}

test('a server at a URL gets its headers, and its session is ended at the close', async () => {
  const server = await webServer();
  const machine = machineFor({ url: `${server.url}?key=private`, headers: { 'X-Team': `\${env:TEAM}` } });
  const chat = await mcpChat(machine, { env: { TEAM: 'blue' } });

  expect(await chat.call('echo')).toContain('ran echo');
  expect(await chat.report()).not.toContain('private');
  await chat.client.close();
  expect(new Set(server.requests.map(({ headers }) => headers.get('x-team')))).toEqual(new Set(['blue']));
  await expect.poll(() => server.requests.at(-1)?.method).toBe('DELETE');
});

test('a server that speaks only the newest protocol connects over HTTP too', async () => {
  const { url } = await webServer({ newestOnly: true });

  expect(await (await mcpChat(machineFor({ url }))).call('echo')).toContain('ran echo');
});

test('a stream that breaks in a call gives an error without a replay, and a forgotten session is renewed', async () => {
  const server = await webServer({ tools: ['die', 'echo'] });
  const chat = await mcpChat(machineFor({ url: server.url }));

  expect(await chat.call('die')).toContain('not sent again');
  expect(await chat.call('echo')).toContain('ran echo');
  server.sessions.clear();
  expect(await chat.call('echo')).toContain('ran echo');
  expect(server.calls).toEqual(['die', 'echo', 'echo']);
});

test('requests and the discovery of a sign-in go through the proxy, except to loopback', async () => {
  const server = await webServer({ oauth: true });
  const direct = await webServer();
  const relayed: string[] = [];
  const proxy = createServer((incoming, response) => {
    const { method, headers, url = '' } = incoming;
    const { pathname } = new URL(url);

    relayed.push(url);
    incoming.pipe(
      request(server.origin + pathname, { method, headers }, (answer) => {
        answer.pipe(response.writeHead(answer.statusCode ?? 500, answer.headers));
      }).on('error', () => response.destroy()),
    );
  });

  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => proxy.close().closeAllConnections());

  const machine = createMachine();
  const env = { HTTP_PROXY: `127.0.0.1:${(proxy.address() as AddressInfo).port}`, BROWSER: 'true' };

  configureServers(machine, { far: { url: 'http://mcp.test/mcp' }, near: { url: direct.url } });

  const chat = await mcpChat(machine, { env });

  expect(await chat.report()).toMatch(/far needs you to sign in[\s\S]*near is connected/);

  const login = chat.command('/mcp login far').catch(() => {});

  await expect.poll(() => relayed).toContain('http://mcp.test/.well-known/oauth-authorization-server');
  chat.client.interrupt(chat.id);
  await login;
  expect(new Set(relayed.map((url) => new URL(url).host))).toEqual(new Set(['mcp.test']));
});

test('a token is refreshed when it expires, a dead one leads to sign-in, and none reaches a log', async () => {
  const { url, oauth, calls } = await webServer({ oauth: true });
  const machine = machineFor({ url });
  const chat = await mcpChat(machine, { env: { BROWSER: agreeingBrowser() } });

  expect(chat.notices).toEqual([expect.stringContaining('/mcp login web')]);
  expect(await chat.report('login web')).toContain('web is connected');
  expect(statSync(join(machine.configDirectory, 'mcp-tokens.json')).mode & 0o777).toBe(0o600);

  oauth.access.clear();
  expect(await chat.call('echo')).toContain('ran echo');

  oauth.access.clear();
  oauth.refresh.clear();
  expect(await chat.call('echo')).toContain('ran echo');
  expect(chat.questions.at(-1)).toMatchObject({ title: 'Sign in to the MCP server web?' });
  expect(oauth.grants).toEqual(['authorization_code', 'refresh_token', 'authorization_code']);
  expect(calls).toHaveLength(2);

  const chats = join(machine.configDirectory, 'chats');
  const logs = readdirSync(chats).filter((name) => name.endsWith('.jsonl'));
  const written = JSON.stringify(chat.events) + readFileSync(join(chats, logs[0] ?? ''), 'utf8');

  expect(oauth.issued.filter((token) => written.includes(token))).toEqual([]);
  expect(await chat.call('echo', { text: oauth.issued.at(-2) })).toContain('hidden by Banana');

  await chat.report('logout web');
  expect(await chat.report()).toContain('needs you to sign in');
});

test('a sign-in by another process is taken up, and two runs spend a refresh token only once', async () => {
  const { url, oauth } = await webServer({ oauth: true });
  const machine = machineFor({ url });
  const chats = [await mcpChat(machine), await mcpChat(machine)];
  const login = await machine.run(['mcp', 'login', 'web'], { env: { BROWSER: agreeingBrowser() } });

  expect(login).toMatchObject({ code: 0, stdout: expect.stringContaining('web is connected') });
  expect(login.stderr).toContain('/authorize?');

  for (const chat of chats) {
    expect(await chat.search('echo')).toContain('## echo');
  }

  oauth.access.clear();

  expect(await Promise.all(chats.map((chat) => chat.throughPair('echo')))).toEqual(
    Array(2).fill('sample ran echo {}'),
  );
  expect(oauth.grants).toEqual(['authorization_code', 'refresh_token']);
});

test('a callback without the right state is refused, and a refused sign-in says so', async () => {
  const { url } = await webServer({ oauth: true });
  const chat = await mcpChat(machineFor({ url }), { env: { BROWSER: 'no-such-browser' } });
  const login = chat.report('login web').catch((error) => error.message);

  await expect.poll(() => chat.notices.at(-1)).toContain('To sign in');

  const query = new URL(chat.notices.at(-1)?.split(' ').at(-1) ?? '').searchParams;

  expect((await fetch(`${query.get('redirect_uri')}?code=stray&state=other`)).status).toBe(400);
  await fetch(`${query.get('redirect_uri')}?error=access_denied&state=${query.get('state')}`);
  expect(await login).toBe('Could not sign in to web: The sign-in was refused (access_denied).');
});
