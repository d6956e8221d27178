/** The proxy here connects only to this file's own servers, whatever name it is asked for. */
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect as connectSocket } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { proxyFor } from '../../src/platform/proxy.ts';
import { textOf } from '../../src/protocol/messages.ts';
import { listModels } from '../../src/providers/vendors/models.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { accessToken, codexHome, surroundingsWith } from './codex-home.ts';
import { ask, connect, connection, firstRetry, rawServer } from './conversation.ts';
import { HAS_OPENSSL, privateTlsFront } from './private-tls.ts';

const PROXY = 'http://proxy.test:3128';
const fine = () => ({ text: 'Fine' });

/** `ports` says which loopback port stands for each host. `answer` replaces the tunnel. */
async function startProxy(ports: Record<string, number | string>, answer?: string) {
  const seen: { target: string; login?: string }[] = [];
  const sockets = new Set();
  const server = createServer((incoming, response) => {
    const { hostname, pathname, search } = new URL(incoming.url);
    const { method, headers } = incoming;

    seen.push({ target: incoming.url, login: headers['proxy-authorization'] });
    incoming.pipe(
      request(
        { host: '127.0.0.1', port: ports[hostname] ?? 1, path: pathname + search, method, headers },
        (answered) => answered.pipe(response.writeHead(answered.statusCode, answered.headers)),
      ),
    );
  });

  server.on('connection', (socket) => {
    sockets.add(socket.on('error', () => {}));
    socket.on('end', () => sockets.delete(socket.destroy()));
  });
  server.on('connect', (incoming, socket) => {
    seen.push({ target: incoming.url, login: incoming.headers['proxy-authorization'] });
    socket.write(answer ?? 'HTTP/1.1 200 OK\r\n\r\n');

    if (answer === undefined) {
      const onward = connectSocket(Number(ports[incoming.url.split(':')[0]]), '127.0.0.1');

      socket.pipe(onward.on('error', () => {})).pipe(socket);
    } else {
      socket.resume();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();

    for (const socket of sockets) {
      socket.destroy();
    }
  });

  return { host: `127.0.0.1:${server.address().port}`, seen, sockets };
}

function through(env: Record<string, string>) {
  return { providerHost: surroundingsWith(env) };
}

const portOf = ({ url }) => new URL(url).port;

test.each([
  ['https://api.test', { HTTPS_PROXY: PROXY }, true],
  ['https://api.test', { https_proxy: PROXY, HTTPS_PROXY: 'http://other.test' }, true],
  ['https://api.test', { ALL_PROXY: PROXY }, true],
  ['https://api.test', { HTTP_PROXY: PROXY }, false],
  ['http://api.test', { http_proxy: '', HTTP_PROXY: PROXY }, true],
  ['https://api.test', { HTTPS_PROXY: PROXY, NO_PROXY: '*' }, false],
  ['https://api.test', { HTTPS_PROXY: PROXY, no_proxy: 'other.test, API.test' }, false],
  ['https://a.api.test', { HTTPS_PROXY: PROXY, NO_PROXY: '.api.test' }, false],
  ['https://a.api.test', { HTTPS_PROXY: PROXY, NO_PROXY: '*.api.test' }, false],
  ['https://myapi.test', { HTTPS_PROXY: PROXY, NO_PROXY: 'api.test' }, true],
  ['https://api.test', { HTTPS_PROXY: PROXY, NO_PROXY: 'api.test:443' }, false],
  ['https://api.test', { HTTPS_PROXY: PROXY, NO_PROXY: 'api.test:8443' }, true],
])('%s with %j is proxied: %s', (url, env, isProxied) => {
  expect(proxyFor(new URL(url), env)?.url.origin).toBe(isProxied ? PROXY : undefined);
});

test.each([
  ['http://localhost:11434', '', false],
  ['http://127.0.0.2', '', false],
  ['http://[::1]:8080', '', false],
  ['http://127.example.test', '', true],
  ['http://a.api.test', 'api.test', false],
  ['http://192.0.2.7', '192.0.2.0/24', false],
  ['http://198.51.100.7', '192.0.2.0/24,192.0.2.0/99,a/1', true],
  ['http://[2001:db8::7]', '2001:db8::7', false],
])('%s with NO_PROXY=%s is proxied: %s', (url, NO_PROXY, isProxied) => {
  expect(proxyFor(new URL(url), { HTTP_PROXY: PROXY, NO_PROXY }) !== undefined).toBe(isProxied);
});

test('chats and model lists go through a proxy given without a scheme, with its login', async () => {
  const proxy = await startProxy({ 'model.test': portOf(await modelServer(fine)) });
  const settings = through({ HTTP_PROXY: ` me:p%40ss@${proxy.host} ` });
  const provider = connect('llm-server', 'http://model.test', settings);

  await ask(provider);
  await ask(provider);
  await listModels(connection('llm-server', 'http://model.test', settings), new AbortController().signal);

  expect(proxy.seen).toEqual(
    ['chat/completions', 'chat/completions', 'models'].map((path) => ({
      target: `http://model.test/v1/${path}`,
      login: `Basic ${btoa('me:p@ss')}`,
    })),
  );
});

test('sign-in goes through the proxy, while a model on loopback goes direct', async () => {
  const renewed = accessToken('second');
  const tokenServer = await rawServer((response) => response.end(JSON.stringify({ access_token: renewed })));
  const proxy = await startProxy({ 'auth.test': portOf(tokenServer) });
  const server = await modelServer(fine, { apiKey: renewed });
  const { providerHost } = codexHome('http://auth.test', accessToken('first', -1));

  providerHost.env.HTTP_PROXY = proxy.host;

  expect(textOf((await ask(connect('chatgpt', server.url, { providerHost }))).message)).toBe('Fine');
  expect(proxy.seen).toEqual([{ target: 'http://auth.test/oauth/token' }]);
});

test.each([
  [407, 'Put its login in HTTPS_PROXY'],
  [403, 'add the host to NO_PROXY'],
])('a proxy that answers %s is blamed, and not the key', async (status, remedy) => {
  const proxy = await startProxy({}, `HTTP/1.1 ${status} No\r\ncontent-length: 0\r\n\r\n`);
  const settings = through({ HTTPS_PROXY: `http://me:hunter2@${proxy.host}` });
  const { code, message } = await ask(connect('claude', 'https://model.test', settings)).catch(
    (error) => error,
  );

  expect(code).toBe('config');
  expect(message).toContain(`The proxy ${proxy.host} answered ${status}`);
  expect(message).toContain(remedy);
  expect(message).not.toContain('hunter2');
});

test('a proxy that is not running is named', async () => {
  const stopped = await rawServer(() => {});

  stopped.close();

  const retry = await firstRetry(
    connect('claude', 'https://model.test', through({ HTTPS_PROXY: stopped.url })),
  );

  expect(retry.reason).toContain(`through the proxy ${new URL(stopped.url).host} (ECONNREFUSED)`);
});

test('an interrupt ends the wait for a silent proxy, and the connection to it', async () => {
  const proxy = await startProxy({}, '');
  const controller = new AbortController();
  const provider = connect('claude', 'https://model.test', through({ HTTPS_PROXY: proxy.host }));
  const outcome = ask(provider, undefined, controller.signal).catch((error) => error.message);

  await expect.poll(() => proxy.seen, { timeout: 8000 }).toHaveLength(1);
  controller.abort(new Error('stopped'));

  expect(await outcome).toBe('stopped');
  await expect.poll(() => proxy.sockets.size, { timeout: 8000 }).toBe(0);
});

test('a SOCKS proxy is refused, without its password', async () => {
  const settings = through({ ALL_PROXY: 'socks5://me:hunter2@127.0.0.1:1' });

  await expect(ask(connect('claude', 'https://model.test', settings))).rejects.toMatchObject({
    code: 'config',
    message: expect.stringMatching(/^ALL_PROXY does not name an HTTP or HTTPS proxy(?!.*hunter2)/),
  });
});

test.skipIf(!HAS_OPENSSL)(
  'a private authority behind a proxy is refused until NODE_EXTRA_CA_CERTS names it (needs openssl)',
  async () => {
    const steps = [...'abcde'].map((path) => ({ calls: [{ name: 'read_file', args: { path } }] }));
    const server = await modelServer([...steps, fine()]);
    const front = await privateTlsFront('model.test', portOf(server));
    const proxy = await startProxy({ 'model.test': front.port });
    const machine = createMachine();
    const run = (env: object) =>
      machine.run(['run', '--prompt', 'Hi', '--llm-url', 'https://model.test', '--llm-model', 'scripted'], {
        env: { HTTPS_PROXY: proxy.host, ...env },
      });

    const refused = await run({});

    expect(refused.code).not.toBe(0);
    expect(refused.stdout + refused.stderr).toMatch(/certificate is not trusted.*NODE_EXTRA_CA_CERTS/);
    expect(server.requests).toEqual([]);

    const trusted = await run({ NODE_EXTRA_CA_CERTS: front.authorityFile });

    expect(trusted.code).toBe(0);
    expect(server.requests).toHaveLength(6);
    // Steps share tunnels, though one may begin before the last reply has drained.
    expect(proxy.seen.length).toBeLessThan(server.requests.length);
    expect(proxy.seen[0].target).toBe('model.test:443');
  },
);
