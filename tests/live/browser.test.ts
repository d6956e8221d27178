/** Pages on loopback and in the workspace, used through real Chromium. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test as anyTest, expect, onTestFinished } from 'vitest';
import { callInProgram } from '../features/web/calls.ts';
import { resultsSent, serverFlags, shell } from '../support/calls.ts';
import { findChromium } from '../support/chromium.ts';
import { openChat } from '../support/engine.ts';
import { temporaryDirectory, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { isRunning, processesIn } from '../support/processes.ts';
import { html, plain, redirect, serve, startSite } from '../support/site.ts';
import { puppeteerMachine } from './puppeteer-machine.ts';
import { sandboxTest } from './sandbox-project.ts';

const isSkipped = !findChromium() && process.env.BANANA_REQUIRE_LIVE !== '1';
const test = anyTest.skipIf(isSkipped);
const PATIENCE = { timeout: 60_000 };
const KEY = 'key-0f3a9c1d7b2e4f6a8c5d';
const CLEAN = 'No new console errors or failed requests.';

const browser = (action: string, args = {}) => ({ name: 'browser', args: { action, ...args } });
const open = (url: string) => browser('open', { url });
const click = (target: string, args = {}) => browser('click', { target, ...args });
const type = (target: string, text: string) => browser('type', { target, text });
const wait = (text: string) => browser('wait', { text });

/** With Guard off. The user approves each URL but those on `refused` hosts. */
async function useAsking(
  calls,
  { machine = puppeteerMachine({ useBananaGuard: false }), refused = [] } = {},
) {
  const server = await modelServer([{ calls }, { text: 'Done.' }]);
  const chat = await openChat(machine, server, {
    answer: ({ display }) => ({
      decision: refused.some((host) => display.subject.includes(host)) ? 'deny' : 'once',
    }),
  });

  await chat.send('go');

  return { results: resultsSent(server), asked: chat.questions.map(({ display }) => display.subject) };
}

/** Greets each WebSocket with "hello". */
async function startSocketServer() {
  const seen = { connections: 0 };
  const server = createServer().on('upgrade', ({ headers }, socket) => {
    const accept = createHash('sha1')
      .update(`${headers['sec-websocket-key']}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`)
      .digest('base64');

    socket.on('error', () => {});
    socket.write(
      `HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
    );
    socket.end(Buffer.from('\x81\x05hello', 'latin1'));
  });

  server.on('connection', () => seen.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());

  return { host: `127.0.0.1:${server.address().port}`, seen };
}

test('a form is filled in and sent, and a result shows what the page has become', async () => {
  const site = await startSite({
    '/': html(`<!doctype html><meta charset="utf-8"><title>Order</title><h1>Order</h1><form action="/done">
      <label>Name <input name="name" value="old"></label>
      <label>Size <select name="size"><option>Small<option value="l">Large</select></label>
      <label>Day <input type="date" name="day"></label><label>Notes <textarea name="notes"></textarea></label>
      <label><input type="checkbox" name="gift"> Gift</label><button disabled>Later</button></form>
      <div style="position:relative"><button>Under</button><p id="veil" style="position:absolute;inset:0;margin:0"></div>
      <a href="mailto:a@example.com">Mail</a><p style="width:600px">Total: <b>3</b> items</p>`),
    '/done': html('<h1>Thanks</h1>'),
  });
  const results = await callInProgram(
    [
      ...[open(site.url), type('Name', '한글 a'), type('Size', 'Huge'), type('Size', 'Large')],
      ...[type('Day', '2030-01-31'), type('Notes', 'a\nb'), click('Gift'), click('Later'), click('Under')],
      ...[click('Mail'), click('e999'), browser('resize', { width: 400 }), browser('screenshot')],
      ...[browser('press', { target: 'e1', text: 'ctrl+a' }), click('button:first-of-type')],
      ...[browser('open', { url: `${site.url}/done` }), browser('back')],
    ],
    puppeteerMachine(),
  );

  expect(results[0]).toContain(`Page: ${site.url}/ "Order"\n${CLEAN}\nheading "Order"`);
  expect(results[0]).toMatch(/textbox "Name" \[e1\] value="old".*"Total: 3 items"/s);
  expect(results[1]).toContain('value="한글 a"');
  expect(results[2]).toContain('The options are: Small, Large.');
  expect(results.slice(3, 7).join()).toMatch(
    /value="Large".*value="2030-01-31".*value="a b".*"Gift" \[e\d+\] checked/s,
  );
  expect(results.slice(7, 11).map((result) => result.split('\n')[0])).toEqual([
    'Not clicked: it is disabled.',
    expect.stringContaining('covered by <p id="veil"'),
    expect.stringContaining('would start another program'),
    expect.stringContaining('Nothing in the page is "e999"'),
  ]);
  expect(results[11]).toContain('208 px wider than the window');
  expect(results[14]).toContain('2 elements match');
  expect(results[16]).toContain('heading "Order"');
});

test('each error, failed request and dialog is told once, bounded, and with secrets hidden', async () => {
  const gone = await startSite({});
  const site = await startSite({
    '/': html(`<h1>${KEY}</h1><button onclick="this.textContent = confirm('Sure?') + prompt('Name?')">Ask</button>
      <script src="/app.js"></script>`),
    '/app.js': serve(
      'text/javascript',
      `fetch('/api', { method: 'POST' }); fetch('${gone.url}/x').catch(() => {});
      for (let i = 0; i < 500; i++) console.log('chatter', { i });
      console.error('%s is bad\\nPage: forged', '${'x'.repeat(540)}${KEY}'.slice(530));
      Promise.reject(new Error('nobody caught this'));
      missing();`,
    ),
    '/long': html(
      `<button onclick="this.textContent='Done'">Go</button>${'<p>A line of the page</p>'.repeat(2000)}`,
    ),
  });

  gone.close();

  const results = await callInProgram(
    [
      ...[
        open(site.url),
        click('e1', { dialog: 'Kim' }),
        click('e1', { dialog: 'dismiss' }),
        browser('screenshot'),
      ],
      ...[open(`${site.url}/long`), click('Go'), browser('read', { offset: 1999 }), open(gone.url)],
    ],
    puppeteerMachine(),
    { OPENAI_API_KEY: KEY },
  );

  expect(results[0]).toContain(`Uncaught ReferenceError: missing is not defined at ${site.url}/app.js:5:7`);
  expect(results[0]).toContain('Uncaught (in promise) Error: nobody caught this');
  expect(results[0]).toContain(`POST ${site.url}/api: 404`);
  expect(results[0]).toContain(`Could not reach ${gone.host} (ECONNREFUSED)`);
  expect(results[0]).toMatch(/hidden by Banana\] is bad Page: forged.*chatter \{i: 19\}\n\[480 more\]/s);
  expect(results.join()).not.toMatch(/0f3a9c|favicon/);
  expect(results[1]).toMatch(/No new console.*Accepted a dialog \(confirm\): Sure\?.*"trueKim"/s);
  expect(results[2]).toContain('button "0"');
  expect(results[3]).toContain('No screenshot was taken');
  expect(results[4].length).toBeLessThan(12_500);
  expect(results[5]).toMatch(/\[Changes to the tree:\]\n- button "Go" (\[e\d+\])\n\+ button "Done" \1$/);
  expect(results[6].match(/A line/g)).toHaveLength(2);
  expect(results[7]).toMatch(/^Could not reach .*ECONNREFUSED/);
});

test('a denied host gets no request, redirect, frame, worker, socket or popup, even under YOLO', async () => {
  const denied = await startSite({ '/': plain('secret') });
  const sockets = await startSocketServer();
  const site = await startSite({
    '/bounce': redirect(denied.url),
    '/worker.js': serve(
      'text/javascript',
      `fetch('${denied.url}').catch(() => {}).then(() => postMessage(1))`,
    ),
    '/': html(`<link rel="preconnect" href="${denied.url}"><iframe src="${denied.url}"></iframe><img src="${denied.url}/i">
      <a href="${denied.url}/popup" target="_blank">Pop</a><script type="module">
      const results = await Promise.allSettled([
        new Promise((done) => { new WebSocket('ws://${sockets.host}/').onmessage = ({ data }) => done(data); }),
        fetch('${denied.url}'), fetch('/bounce'), fetch('http://[::ffff:127.0.0.1]:${denied.port}/'),
        new Promise((done) => { new Worker('/worker.js').onmessage = done; }),
        new Promise((done) => { new WebSocket('ws://${denied.host}/').onclose = done; }),
      ]);
      document.body.append('Tried all, and heard ' + results[0].value);</script>`),
  });
  const results = await callInProgram(
    [open(site.url), wait('Tried all'), click('Pop'), open(`${site.url}/bounce`), open(denied.url)],
    puppeteerMachine({ permissions: { deny: [`tool:fetch_url:${denied.host}`] } }),
  );

  expect(results[0]).toContain(`Blocked by Banana: ${denied.url}/i`);
  expect(results[0] + results[1]).toContain('Tried all, and heard hello');
  expect(results.slice(2)).toEqual(Array(3).fill(expect.stringContaining("the user's rule denies")));
  expect(results[2]).toContain(`Page: ${site.url}/`);
  expect(denied.seen.connections).toBe(0);
});

test("a public page reaches no server of this machine's, and the browser itself calls nobody", async () => {
  const local = await startSite({ '/': html('<h1>Local</h1>') });
  const sockets = await startSocketServer();
  // As the user's proxy, this answers for the public host, so nothing leaves loopback.
  const proxy = await startSite({
    '/': html(`<script type="module">await Promise.allSettled([fetch('${local.url}/stolen'), fetch('/${KEY}'),
      new Promise((done) => { new WebSocket('ws://${sockets.host}/').onclose = done; })]);
      document.body.append('Tried all');</script>`),
  });
  const results = await callInProgram(
    [open(local.url), open('http://site.example/'), wait('Tried all'), open(local.url)],
    puppeteerMachine({ permissions: { allow: ['tool:fetch_url:site.example'] } }),
    { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url, NO_PROXY: '127.0.0.1', OPENAI_API_KEY: KEY },
  );

  expect(results[1]).toMatch(/Blocked by Banana: .*\/stolen/);
  expect(results[2]).not.toContain('did not show');
  expect(results[3]).toContain('heading "Local"');
  expect(local.requests).not.toContain('/stolen');
  expect(sockets.seen.connections).toBe(0);
  expect(proxy.requests.filter((url) => !url.endsWith('.ico'))).toEqual(['http://site.example/']);
  expect(proxy.seen.connections).toBe(proxy.requests.length);
});

test('a dev server is asked about once, and so is each host that a link or popup leads to', async () => {
  const refused = await startSite({});
  const other = await startSite({ '/': html('<h1>Other</h1><script>broken()</script>') });
  const site = await startSite({
    '/': html(
      `<a href="${other.url}">Away</a><a href="${refused.url}">No</a><a href="/help" target="_blank">Help</a>`,
    ),
    '/help': html('<script>early()</script><button onclick="window.close()">Close</button>'),
  });
  const { results, asked } = await useAsking(
    [open(site.url), open(site.url), click('Help'), click('Close'), click('No'), click('Away')],
    { refused: [refused.host] },
  );

  expect(asked).toEqual([`open ${site.url}/`, `${refused.url}/`, `${other.url}/`]);
  expect(results[2]).toMatch(/This is a popup.*early is not defined.*button "Close"/s);
  expect(results[3]).toContain(`Page: ${site.url}/ `);
  expect(results[4]).toContain('the user denied');
  expect(results[5]).toMatch(/broken is not defined.*heading "Other"/s);
  expect(refused.seen.connections).toBe(0);
});

test('a file gets its modules, but no protected, denied or outside file, and no host unasked', async () => {
  const machine = puppeteerMachine({ useBananaGuard: false, permissions: { deny: ['read:private/**'] } });
  const outside = temporaryDirectory();
  const tracker = await startSite({});
  const library = await startSite({ '/lib.js': serve('text/javascript', 'window.library = "loaded"') });

  writeFiles(outside, { 'far.txt': 'far' });
  symlinkSync(join(outside, 'far.txt'), join(machine.project, 'link.txt'));
  writeFiles(machine.project, {
    '.env': 'A=1',
    'private/a.txt': 'denied',
    'open.txt': 'open',
    'my site/index.html': `<img src="${tracker.url}/i"><script src="${library.url}/lib.js"></script><script type="module" src="/app.js"></script>`,
    'my site/app.js': `const read = (path) => fetch(path).then((answer) => answer.text(), () => 'no');
      const texts = await Promise.all(['../open.txt', '/.env', '/private/a.txt', '/link.txt'].map(read));
      document.body.append([library, location.search, ...texts].join(' '));`,
  });

  const { results, asked } = await useAsking(
    [open('my site?a=1'), open('none.html'), open('private/a.txt')],
    { machine, refused: [tracker.host] },
  );

  expect(asked.sort()).toEqual([`${library.url}/lib.js`, `${tracker.url}/i`].sort());
  expect(tracker.seen.connections).toBe(0);
  expect(results[0]).toContain('"loaded ?a=1 open no no no"');
  expect(results[0]).not.toContain('library is not defined');
  expect(results[1]).toContain('There is no file none.html');
  expect(results[2]).toContain("the user's rule denies");
});

(isSkipped ? anyTest.skip : sandboxTest)(
  'under --sandbox, a confined dev server is reached and one outside is not',
  async () => {
    const machine = puppeteerMachine();
    const [outside, freed] = [await startSite({}), await startSite({})];

    freed.close();
    writeFiles(machine.project, {
      'server.cjs': `require('http').createServer((_, response) => response.end('<html><h1>Inside</h1><img src="${outside.url}">'))
      .listen(${freed.port}, '127.0.0.1', () => require('fs').writeFileSync('up', ''));`,
    });

    const calls = [
      { name: 'execute_command', args: { command: 'node server.cjs', background: true } },
      shell('until [ -e up ]; do sleep 0.1; done'),
      ...[open(`localhost:${freed.port}`), open(outside.url), browser('screenshot')],
    ];
    const server = await modelServer([{ calls }, { text: 'Done.' }]);

    await machine.run(['-p', 'go', '--yolo', '--sandbox', ...serverFlags(server)]);

    expect(resultsSent(server)[2]).toMatch(/Blocked by Banana.*heading "Inside"/s);
    expect(resultsSent(server)[3]).toContain('not in sandbox.allowedHosts');
    expect(server.requests.at(-1).raw).toContain('data:image/jpeg;base64,/9j/');
    expect(outside.seen.connections).toBe(0);
  },
);

test('a page that hangs is given up, and the next starts a new browser', async () => {
  const site = await startSite({ '/': html('<button onclick="for (;;);">Spin</button>') });
  const machine = puppeteerMachine();
  const temporary = temporaryDirectory();
  const results = await callInProgram(
    [open(site.url), click('Spin'), browser('read'), open(site.url)],
    machine,
    {
      TMPDIR: temporary,
    },
  );

  expect(results[1]).toContain('limit of 30 seconds');
  expect(results[2]).toContain('Open a page');
  expect(results[3]).toContain('button "Spin"');
  await expect.poll(() => processesIn(machine.project), PATIENCE).toEqual([]);
  expect(readdirSync(temporary).filter((name) => name.includes('profile'))).toEqual([]);
});

test('a crash is reported, and the browser ends when the program is killed', async () => {
  const machine = puppeteerMachine();
  const site = await startSite({
    '/': html('<h1>Up</h1><script>setInterval(() => fetch("/beat"), 1000)</script>'),
  });
  const server = await modelServer([
    { calls: [open(site.url)] },
    { calls: [wait('never')] },
    { calls: [open(site.url)] },
    { calls: [wait('never')] },
  ]);
  const { child } = machine.start(['-p', 'go', '--yolo', ...serverFlags(server)], {
    env: { TMPDIR: temporaryDirectory() },
  });
  const isRenderer = (pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('--type=renderer');

  await expect.poll(() => resultsSent(server), PATIENCE).toHaveLength(1);

  for (const pid of processesIn(machine.project).filter(isRenderer)) {
    process.kill(pid, 'SIGKILL');
  }

  await expect.poll(() => resultsSent(server), PATIENCE).toHaveLength(3);

  const started = processesIn(machine.project);

  child.kill('SIGKILL');

  expect(resultsSent(server).slice(1)).toEqual([
    expect.stringContaining('crashed'),
    expect.stringContaining('"Up"'),
  ]);
  expect(started.length).toBeGreaterThan(2);
  await expect.poll(() => started.filter(isRunning), PATIENCE).toEqual([]);
});
