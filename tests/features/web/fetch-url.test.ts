import { fileURLToPath } from 'node:url';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { download } from '../../../src/features/web/download.ts';
import { MisleadingNameError } from '../../../src/platform/networks.ts';
import { resultsSent } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { fetchUrl, html, PNG, plain, redirect, serve, startSite } from '../../support/site.ts';
import { callInChat, callInProgram } from './calls.ts';

const YOLO = { yolo: true };
const KEY = 'sk-Test-0123456789abcdefghij';

test('the program turns HTML into Markdown, and says why where it cannot', async () => {
  const korean = Buffer.concat([Buffer.from('<meta charset="euc-kr"><p>'), Buffer.from('c7d1b1db', 'hex')]);
  const site = await startSite({
    '/a/': html('<title>Guide</title><p>See <a href="b">more</a>.</p><script>hidden()</script>'),
    '/korean': serve('text/html', korean),
    '/deep': html('<blockquote>x'.repeat(20_000)),
  });
  const paths = ['/a/', '/korean', '/missing'];
  const [page, decoded, missing] = await callInProgram(paths.map((path) => fetchUrl(site.url + path)));
  const clock = fileURLToPath(new URL('../../support/quick-clock.cjs', import.meta.url));
  const [deep] = await callInProgram([fetchUrl(`${site.url}/deep`)], undefined, {
    NODE_OPTIONS: `--require "${clock}"`,
  });

  expect(page).toContain(`# Guide\n\nSee [more](${site.url}/a/b).`);
  expect(page).not.toContain('hidden');
  expect(decoded).toBe('한글');
  expect(deep).toMatch(/too deeply nested|limit of 30 seconds/);
  expect(missing).toMatch(/answered 404 Not Found.\n#+ No such page/);
});

test('text and JSON come as they are, whatever their compression and charset', async () => {
  const site = await startSite({
    '/gzip': serve('application/json', gzipSync('{"a":  "<b>"}'), { 'content-encoding': 'gzip' }),
    '/brotli': serve('text/plain', brotliCompressSync('é'), { 'content-encoding': 'br' }),
    '/windows': serve('text/plain; charset="Windows-1252"', Buffer.from([0x80, 0xe9])),
    '/wide': serve('application/octet-stream', Buffer.from('\ufeffwide', 'utf16le')),
  });
  const calls = ['gzip', 'brotli', 'windows', 'wide'].map((path) => fetchUrl(`${site.url}/${path}`));

  expect((await callInChat(calls, YOLO)).results).toEqual(['{"a":  "<b>"}', 'é', '€é', 'wide']);
});

test('an image reaches the model as an image', async () => {
  const site = await startSite({ '/': serve('application/octet-stream', PNG) });
  const { server } = await callInChat([fetchUrl(site.url)], YOLO);

  expect(server.requests.at(-1).raw).toContain(`data:image/png;base64,${PNG.toString('base64')}`);
});

test('each kind of bad answer gets its own message, and the chat goes on', async () => {
  const dead = await startSite({});
  const site = await startSite({
    '/pdf': serve('application/pdf', '%PDF-1.7'),
    '/bomb': serve('text/plain', gzipSync(Buffer.alloc(40_000_000, 'a')), { 'content-encoding': 'gzip' }),
    '/endless': (response) => {
      const more = () => response.write('a'.repeat(100_000));

      response.on('drain', more);
      more();
    },
    '/cut': (response) =>
      response.writeHead(200, { 'content-length': 99 }).write('a', () => response.destroy()),
    '/loop': redirect('/loop'),
    '/file': redirect('file:///notes.txt'),
  });

  dead.close();

  const urls = ['pdf', 'bomb', 'endless', 'cut', 'loop', 'file'].map((path) => `${site.url}/${path}`);
  const { results, outcome } = await callInChat(
    [...urls, dead.url, 'file:///notes.txt'].map((url) => fetchUrl(url)),
    YOLO,
  );

  expect(results).toEqual(
    [
      'binary file (application/pdf',
      'over the limit of 10 MB',
      'over the limit of 10 MB',
      'broke off',
      'redirects more than 10 times',
      'not an HTTP(S) URL',
      'nothing is listening',
      'starts with http://',
    ].map((text) => expect.stringContaining(text)),
  );
  expect(outcome.outcome).toBe('done');
});

test('a page that never ends is given up after 30 seconds', async () => {
  const site = await startSite({
    '/': (response) => response.write('a', () => vi.advanceTimersByTime(30_000)),
  });

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());

  expect((await callInChat([fetchUrl(site.url)], YOLO)).results[0]).toContain('limit of 30 seconds');
});

test('an interrupt ends a fetch that is waiting', async () => {
  const site = await startSite({ '/': () => chat.client.interrupt(chat.id) });
  const chat = await openChat(createMachine(), await modelServer([{ calls: [fetchUrl(site.url)] }]), YOLO);

  expect(await chat.send('go')).toEqual({ outcome: 'interrupted' });
});

test('a long page is read in parts that add up to it, with one request and one question', async () => {
  const page = `${'line\n'.repeat(7000)}a${'🍌'.repeat(30_000)}`;
  const site = await startSite({ '/': plain(page) });
  const server = await modelServer(({ messages }) => {
    const { role, text } = messages.at(-1);
    const offset = /with offset (\d+)/.exec(text)?.[1];

    return role === 'user' || offset
      ? { calls: [fetchUrl(site.url, Number(offset ?? 0))] }
      : { text: 'Done.' };
  });
  const chat = await openChat(createMachine(), server, { answer: () => ({ decision: 'once' }) });

  await chat.send('go');

  const parts = resultsSent(server).map((part) => part.replace(/\n\[Characters .*$/, ''));

  expect(parts.join('')).toBe(page);
  expect(parts.map((part) => part.isWellFormed())).toEqual([true, true, true, true]);
  expect([site.requests.length, chat.questions.length]).toEqual([1, 1]);
});

test('a grant covers its host, and a redirect to another is asked about before anything is sent there', async () => {
  const other = await startSite({ '/': plain('elsewhere') });
  const site = await startSite({
    '/near': redirect('/here'),
    '/here': plain('here'),
    '/far': redirect(other.url),
  });
  const decisions = ['session', 'deny', 'once'];
  const { results, questions } = await callInChat(
    ['near', 'far', 'far'].map((path) => fetchUrl(`${site.url}/${path}`)),
    {},
    { answer: () => ({ decision: decisions.shift() }) },
  );

  expect(questions).toMatchObject([
    {
      display: { title: 'Fetch URL', subject: `${site.url}/near` },
      sessionScope: `fetching from ${site.host}`,
    },
    { display: { subject: `${other.url}/` }, reason: `${site.host} redirects here.` },
    { display: { subject: `${other.url}/` } },
  ]);
  expect(results).toEqual([
    `[Redirected to ${site.url}/here]\nhere`,
    expect.stringContaining('the user denied'),
    `[Redirected to ${other.url}/]\nelsewhere`,
  ]);
  expect(other.requests).toHaveLength(1);
});

test('Guard is shown the URL, and its yes fetches from a dev server', async () => {
  const machine = createMachine();
  const site = await startSite({ '/': plain('up') });
  const url = `http://localhost:${site.port}/`;
  const server = await modelServer([
    { calls: [fetchUrl(url)] },
    { text: '{"safe": true, "reason": "A dev server."}' },
    { text: 'Done.' },
  ]);

  machine.configure({ useBananaGuard: true });

  const chat = await openChat(machine, server, { answer: () => null });

  await chat.send('go');

  expect(JSON.parse(server.requests[1].messages[0].text)).toMatchObject({ url });
  expect([resultsSent(server), chat.notices]).toEqual([['up'], ['Guard approved: A dev server.']]);
});

test('the address that was checked is the one that is connected to', async () => {
  const site = await startSite({ '/': plain('pinned') });
  const resolve = vi.fn(async () => [{ address: '127.0.0.1', family: 4 }]);
  const route = { env: {}, signal: new AbortController().signal, resolve, restsOnName: true };
  const get = (host: string) => download({ url: new URL(`http://${host}:${site.port}/`) }, route);

  expect(`${(await get('app.localhost')).body}`).toBe('pinned');
  await expect(get('pages.example')).rejects.toThrow(MisleadingNameError);
  expect([resolve.mock.calls.length, site.seen.connections]).toEqual([2, 1]);
});

test('a URL that holds a key is never sent, in any spelling or by a redirect', async () => {
  const site = await startSite({ '/on': redirect(`/?k=${KEY}`) });
  const paths = [`?k=${KEY}`, KEY.replaceAll('-', '%2D'), KEY.toLowerCase(), 'on'];
  const { results } = await callInChat(
    paths.map((path) => fetchUrl(`${site.url}/${path}`)),
    YOLO,
    { env: { OPENAI_API_KEY: KEY } },
  );

  expect(results).toEqual(paths.map(() => expect.stringContaining("one of the user's API keys")));
  expect(site.requests).toEqual(['/on']);
});

test('the proxy variables are obeyed', async () => {
  const proxy = await startSite({ '/page': plain('by proxy') });
  const env = { HTTP_PROXY: proxy.host };

  expect((await callInChat([fetchUrl('http://docs.example/page')], YOLO, { env })).results).toEqual([
    'by proxy',
  ]);
  expect(proxy.requests).toEqual(['http://docs.example/page']);
});
