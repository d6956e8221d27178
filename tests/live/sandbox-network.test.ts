import { randomBytes } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect } from 'vitest';
import { findProgram, searchFolders } from '../../src/platform/paths.ts';
import { temporaryDirectory } from '../support/machine.ts';
import { ADVICE, createConfined, freePort, outsideServer, sandboxTest as test } from './sandbox-project.ts';

const PATIENCE = { timeout: 15_000 };
const DEV_SERVER = {
  'server.cjs': `const [port, host] = process.argv.slice(2);
require('http')
  .createServer((request, response) => (request.method === 'POST' ? request.pipe(response) : response.end('inside')))
  .listen(port, host, () => console.log('ready'));`,
};

const textAt = (url: string) =>
  fetch(url).then(
    (response) => response.text(),
    () => undefined,
  );

test.each([
  ['http://refused.test/', 'refused.test:80'],
  ['https://refused.test/', 'refused.test:443'],
  ['https://allowed.test.refused.test/', 'allowed.test.refused.test:443'],
  ['https://allowed.test:22/', 'allowed.test:22'],
])('%s is refused, and named to the command that asked only', async (url, target) => {
  const upstream = await outsideServer();
  const env = { ALL_PROXY: `http://127.0.0.1:${upstream.port}` };
  const { run } = createConfined({}, { env, allowedHosts: ['allowed.test'] });
  const [refused, other] = await Promise.all([
    run(`curl -fsS ${url}; s=$?; touch asked; exit $s`),
    run('until [ -e asked ]; do sleep 0.01; done; false'),
  ]);

  expect(refused).toContain(`- ${target} is not an allowed host`);
  expect(refused).toContain(ADVICE);
  expect(other).not.toContain(target);
  expect(upstream.requests).toEqual([]);
});

test('a server outside is out of reach, directly and through the proxy', async () => {
  const { port, requests } = await outsideServer();
  const { run } = createConfined();

  expect(await run(`curl -sS http://127.0.0.1:${port}`)).toContain(`localhost:${port} runs outside`);
  expect(await run(`curl -fsS --noproxy '' http://127.0.0.1:${port}`)).toContain('not an allowed host');
  expect(await run("tail -n +3 /proc/net/route; node -p 'Object.keys(os.networkInterfaces()).join()'")).toBe(
    'Exit code 0\nlo',
  );
  expect(requests).toEqual([]);
});

test.each(['', "--noproxy ''", "--noproxy '' --proxytunnel"])(
  'an allowed server answers curl %s',
  async (flags) => {
    const { port } = await outsideServer();
    const { run } = createConfined({}, { allowedHosts: [`127.0.0.1:${port}`] });

    expect(await run(`curl -fsS ${flags} http://127.0.0.1:${port}`)).toBe('Exit code 0\noutside');
  },
);

test("allowed hosts are reached through the user's own proxy, whose login the command never sees", async () => {
  const upstream = await outsideServer();
  const proxy = `http://me:p%40ss@127.0.0.1:${upstream.port}`;
  const { run } = createConfined(
    {},
    { env: { http_proxy: proxy, HTTPS_PROXY: proxy }, allowedHosts: ['*.packages.test'] },
  );
  const tunnels = [];

  upstream.server.on('connect', (request, client) => {
    tunnels.push(request.url);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(connect(upstream.port, '127.0.0.1')).pipe(client);
  });

  expect(await run('curl -fsS http://a.packages.test/x; curl -fsSp http://b.packages.test/y')).toBe(
    'Exit code 0\noutside\noutside',
  );
  expect(upstream.requests.map(({ url }) => url)).toEqual(['http://a.packages.test/x', '/y']);
  expect(upstream.requests[0].headers['proxy-authorization']).toBe(`Basic ${btoa('me:p@ss')}`);
  expect(tunnels).toEqual(['b.packages.test:80']);
  expect(await run('env')).not.toContain('p%40ss');
});

test("sockets of programs outside are out of reach, and a command's own work", async () => {
  const own = `require('http').createServer((_, response) => response.end('own')).listen('own.sock');`;
  const { run, path } = createConfined({ 'own.cjs': own });
  const abstract = `banana-test-${randomBytes(6).toString('hex')}`;

  for (const socket of [join(temporaryDirectory(), 'a.sock'), path('b.sock')]) {
    const { requests } = await outsideServer({ path: socket });
    const command = `node -e 'http.get({ socketPath: "${socket}" }, (answer) => answer.pipe(process.stdout))'`;

    expect(await run(command)).toContain(`- ${socket} belongs to a program outside`);
    expect(requests).toEqual([]);
    expect(await run(command, 'none')).toBe('Exit code 0\noutside');
  }

  await outsideServer({ path: `\0${abstract}` });

  expect(await run(`grep -c ${abstract} /proc/net/unix`, 'none')).toBe('Exit code 0\n1');
  expect(await run(`grep -c ${abstract} /proc/net/unix`)).toMatch(/^Exit code 1\n0/);

  await run('node own.cjs > /dev/null &');
  await expect
    .poll(() => run('curl -sS --unix-socket own.sock http://localhost'), PATIENCE)
    .toBe('Exit code 0\nown');
});

test('a socket that closes just as a command starts leaves no file in its place', async () => {
  const programs = temporaryDirectory();
  const socket = join(temporaryDirectory(), 'closing.sock');
  const bwrap = findProgram('bwrap', searchFolders(process.env));
  const script = `#!/bin/sh\ncase "$*" in *closing.sock*) rm -f '${socket}';; esac\nexec '${bwrap}' "$@"\n`;

  writeFileSync(join(programs, 'bwrap'), script, { mode: 0o755 });
  await outsideServer({ path: socket });

  const { run } = createConfined({}, { env: { PATH: `${programs}:${process.env.PATH}` } });

  expect(await run('echo ran')).toBe('Exit code 0\nran');
  expect(existsSync(socket)).toBe(false);
});

test.each(['127.0.0.1', '0.0.0.0', 'localhost'])(
  'a dev server on %s answers the browser and later commands, and frees its port when it ends',
  async (host) => {
    const { run, startTerminal } = createConfined(DEV_SERVER);
    const port = await freePort();
    const url = `http://localhost:${port}/`;
    const terminal = await startTerminal(`node server.cjs ${port} ${host}`);
    const body = randomBytes(4_000_000).toString('hex');

    await expect.poll(() => textAt(url), PATIENCE).toBe('inside');
    expect((await (await fetch(url, { method: 'POST', body })).text()) === body).toBe(true);

    for (const confinement of ['sandbox', 'read-only', 'none']) {
      expect(await run(`curl -sS ${url}`, confinement)).toBe('Exit code 0\ninside');
    }

    await terminal.stop();
    await outsideServer({ host: '127.0.0.1', port });
  },
);

test('npm installs from an allowed registry, and names one that is not', async () => {
  const upstream = await outsideServer();
  const env = { all_proxy: `http://127.0.0.1:${upstream.port}`, npm_config_audit: 'false' };
  const { run, prepare, read, bytes } = createConfined(
    { 'package.json': '{}', 'source/package.json': '{"name":"tiny","version":"1.0.0"}' },
    { env, allowedHosts: ['packages.test'] },
  );

  prepare('tar czf tiny.tgz source');
  upstream.server.removeAllListeners('request');
  upstream.server.on('request', (_, response) => response.end(bytes('tiny.tgz')));
  upstream.server.on('connect', (_, client) => {
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    upstream.server.emit('connection', client);
  });

  expect(await run('npm install http://refused.test/tiny.tgz')).toContain(
    '- refused.test:80 is not an allowed',
  );
  expect(await run('npm install http://packages.test/tiny.tgz')).toMatch(/^Exit code 0/);
  expect(read('node_modules/tiny/package.json')).toContain('1.0.0');
});

test('a server left in the background is forwarded until the workspace closes', async () => {
  const { run, workspace } = createConfined(DEV_SERVER);
  const port = await freePort();

  await run(`(sleep 1; node server.cjs ${port}) > /dev/null &`);
  await expect.poll(() => textAt(`http://127.0.0.1:${port}`), PATIENCE).toBe('inside');
  await workspace.close();
  await outsideServer({ host: '127.0.0.1', port });
});

test('the model is told when the port of its server is taken outside', async () => {
  const { port } = await outsideServer();
  const { run } = createConfined(DEV_SERVER);
  const text = await run(`node server.cjs ${port} > log & until grep -qs ready log; do sleep 0.05; done`);

  expect(text).toContain(`port ${port} is taken outside`);
  expect(await textAt(`http://127.0.0.1:${port}`)).toBe('outside\n');
});
