/** Pages on loopback, rendered by real Chromium through the built program. */
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { test as anyTest, expect } from 'vitest';
import { callInProgram } from '../features/web/calls.ts';
import { serverFlags } from '../support/calls.ts';
import { createMachine, temporaryDirectory } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { isRunning, processesIn } from '../support/processes.ts';
import { fetchUrl, html, plain, redirect, serve, startSite } from '../support/site.ts';
import { puppeteerMachine } from './puppeteer-machine.ts';

const isMissing = spawnSync('sh', ['-c', 'command -v chromium || command -v google-chrome']).status !== 0;
const test = anyTest.skipIf(isMissing && process.env.BANANA_REQUIRE_LIVE !== '1');
const PATIENCE = { timeout: 60_000 };

const app = (script: string) =>
  html(`<!doctype html><body><main></main><script type="module">${script}</script>`);
const show = (expression: string) => `document.querySelector('main').append(${expression});`;

const rendererMachine = (settings = {}) => puppeteerMachine({ usePuppeteerFetch: true, ...settings });

test('the first use installs Puppeteer with npm, and drives the installed browser', async () => {
  const machine = createMachine();
  const site = await startSite({ '/': app(show("'Made by ' + 'script'")) });
  const runtime = join(machine.configDirectory, 'puppeteer-runtime');
  const npm = (key: string) => execFileSync('npm', ['config', 'get', key], { encoding: 'utf8' }).trim();
  const env = {
    npm_config_userconfig: npm('userconfig'),
    npm_config_registry: npm('registry'),
    NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
  };

  machine.configure({ usePuppeteerFetch: true });

  expect(await callInProgram([fetchUrl(site.url)], machine, env)).toEqual(['Made by script']);
  expect(readFileSync(join(runtime, 'package.json'), 'utf8')).toContain('puppeteer-core');
  expect(existsSync(join(runtime, 'browsers'))).toBe(false);
});

test('a page gets its scripts, data and cookies, and the next starts with a fresh profile', async () => {
  const api = await startSite({
    '/': serve('text/plain', 'API', { 'access-control-allow-origin': '*' }),
  });
  const site = await startSite({
    '/': serve('text/html', '<main></main><script type="module" src="/moved.js"></script>', {
      'set-cookie': 'a=1',
    }),
    '/moved.js': redirect('/app.js'),
    '/app.js': serve(
      'text/javascript',
      gzipSync(`alert('hello');
        const text = (...request) => fetch(...request).then((response) => response.text());
        ${show(`[await text('/echo', { method: 'POST', body: '한글' }), await text('${api.url}'), localStorage.length].join(' ')`)}
        localStorage.seen = 1;`),
      { 'content-encoding': 'gzip' },
    ),
    '/echo': (response, request) => {
      response.write(`${request.headers.cookie} `);
      request.pipe(response);
    },
    '/data': plain('as it is'),
  });
  const temporary = temporaryDirectory();
  const calls = [fetchUrl(site.url), fetchUrl(site.url), fetchUrl(`${site.url}/data`)];

  expect(await callInProgram(calls, rendererMachine(), { TMPDIR: temporary })).toEqual([
    'a=1 한글 API 0',
    'a=1 한글 API 0',
    'as it is',
  ]);
  expect(site.requests.filter((path) => path === '/')).toHaveLength(2);
  expect(readdirSync(temporary).filter((name) => name.includes('profile'))).toEqual([]);
});

test('a page reaches no private address, by request, redirect, frame, worker or socket', async () => {
  const other = await startSite({ '/': plain('secret') });
  // This spelling of the test's own second server counts as private.
  const target = `[::ffff:127.0.0.1]:${other.port}`;
  const site = await startSite({
    '/bounce': redirect(`http://${target}/`),
    '/worker.js': serve(
      'text/javascript',
      `fetch('http://${target}/').catch(() => {}).then(() => postMessage(1))`,
    ),
    '/': app(`
      document.body.append(Object.assign(document.createElement('iframe'), { src: 'http://${target}/' }));
      await Promise.allSettled([
        fetch('http://${target}/'),
        fetch('/bounce'),
        new Promise((done) => { new Worker('/worker.js').onmessage = done; }),
        new Promise((done) => { new WebSocket('ws://${target}/').onclose = done; }),
        new Promise((done) => { new WebSocket('ws://${other.host}/').onclose = done; }),
      ]);
      ${show("'Tried all'")}`),
  });
  const [result] = await callInProgram([fetchUrl(site.url)], rendererMachine());

  expect(result).toMatch(/not allowed to load from \[::ffff:7f00:1\].*Tried all/s);
  expect(other.seen.connections).toBe(0);
});

test("a script's move to another host is judged afresh", async () => {
  const denied = await startSite({});
  const allowed = await startSite({ '/': app(show("'Arrived'")) });
  const site = await startSite({
    '/denied': app(`location.href = '${denied.url}'`),
    '/allowed': html(`<script>location.replace('${allowed.url}')</script>`),
    '/near': html('<meta http-equiv="refresh" content="0; url=/here">'),
    '/here': app(show("'Here'")),
  });
  const machine = rendererMachine({ permissions: { deny: [`tool:fetch_url:${denied.host}`] } });
  const calls = ['denied', 'allowed', 'near'].map((path) => fetchUrl(`${site.url}/${path}`));

  expect(await callInProgram(calls, machine)).toEqual([
    expect.stringContaining("the user's rule denies"),
    `[Redirected to ${allowed.url}/]\nArrived`,
    `[Redirected to ${site.url}/here]\nHere`,
  ]);
  expect(denied.seen.connections).toBe(0);
});

test('a page that keeps loading is read as it stands, and one that hangs is given up', async () => {
  const site = await startSite({
    '/poll': () => {},
    '/polling': app(`${show("'So far'")} fetch('/poll');`),
    '/hanging': html('<script src="/poll"></script>'),
  });
  const machine = rendererMachine();

  expect(
    await callInProgram([fetchUrl(`${site.url}/polling`), fetchUrl(`${site.url}/hanging`)], machine),
  ).toEqual([
    expect.stringMatching(/still loading.*So far/s),
    expect.stringContaining('limit of 30 seconds'),
  ]);
  await expect.poll(() => processesIn(machine.project), PATIENCE).toEqual([]);
});

test('the browser ends when the program is killed, even with a script that spins', async () => {
  const site = await startSite({
    '/': html(
      `<script>const call = new XMLHttpRequest(); call.open('GET', '/began', false); call.send(); for (;;);</script>`,
    ),
  });
  const machine = rendererMachine();
  const server = await modelServer([{ calls: [fetchUrl(site.url)] }]);
  const { child } = machine.start(['-p', 'go', '--yolo', ...serverFlags(server)], {
    env: { TMPDIR: temporaryDirectory() },
  });

  await expect.poll(() => site.requests, PATIENCE).toContain('/began');

  const started = processesIn(machine.project);

  child.kill('SIGKILL');

  expect(started.length).toBeGreaterThan(2);
  await expect.poll(() => started.filter(isRunning), PATIENCE).toEqual([]);
});
