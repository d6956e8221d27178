import { existsSync } from 'node:fs';
import { join } from 'node:path';
import photon from '@silvia-odwyer/photon-node';
import { expect, test } from 'vitest';
import { dimensionsOf } from '../../src/providers/images/dimensions.ts';
import { parseLines, read, serverFlags, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { ask, assistant, call, connect, result, user } from './conversation.ts';

const DONE = { text: 'Done.' };

const blank = (width: number, height: number) =>
  new photon.PhotonImage(new Uint8Array(width * height * 4).fill(255), width, height);
const png = (width: number, height: number) => Buffer.from(blank(width, height).get_bytes());
const showing = (bytes: Buffer, count = 1) => ({
  role: 'user' as const,
  content: Array.from({ length: count }, () => ({
    type: 'image' as const,
    mimeType: 'image/png',
    base64: bytes.toString('base64'),
  })),
});
const imagesSent = ({ raw }) => raw.match(/iVBOR[^"]+/g)?.map((data) => Buffer.from(data, 'base64')) ?? [];

async function chatWith(provider: string, script, options = {}, machine = createMachine({ 'a.txt': 'a' })) {
  const server = await modelServer(script);
  const choice = {
    provider,
    baseUrl: server.url,
    ...(provider === 'openrouter' && { model: 'maker/model' }),
  };

  return { server, machine, chat: await openChat(machine, server, { choice, ...options }) };
}

test.each([
  ['openai', ({ body }) => body.prompt_cache_key],
  ['mistral', ({ body }) => body.prompt_cache_key],
  ['openrouter', ({ headers }) => headers['x-session-id']],
])("%s is given the chat's id for its cache", async (provider, keyOf) => {
  const { chat, server } = await chatWith(provider, [DONE]);

  await chat.send('Hi');

  expect(keyOf(server.requests[0])).toBe(chat.id);
});

test('a screenshot too wide for Claude is scaled in the built program', async () => {
  const server = await modelServer([{ calls: [read('wide.png')] }, DONE]);
  const machine = createMachine({ 'wide.png': png(9000, 90) });
  const { code } = await machine.run(['-p', 'Look', '--provider', 'claude', '--llm-url', server.url]);

  expect([code, server.refusals]).toEqual([0, []]);
  expect(imagesSent(server.requests[1]).map(dimensionsOf)).toEqual([{ width: 2000, height: 20 }]);
});

test('an oversized image that cannot be decoded becomes a notice, and other models get it as it is', async () => {
  const server = await modelServer(() => DONE);
  const damaged = png(2100, 10).subarray(0, 40);

  await ask(connect('claude', server.url), [showing(damaged)]);
  await ask(connect('openai', server.url), [showing(damaged)]);

  expect(server.requests[0].raw).toContain('2100x10 pixels was left out');
  expect(server.requests.map(imagesSent)).toEqual([[], [damaged]]);
});

test("past Claude's count of images the oldest go, several at once so that the cache lasts", async () => {
  const server = await modelServer(() => DONE);
  const provider = connect('claude', server.url, { model: 'claude-haiku-4-5' });
  const [old, fresh] = [showing(png(1, 1), 100), showing(png(2, 2))];

  await ask(provider, [old]);
  await ask(provider, [old, fresh]);
  await ask(provider, [old, fresh, showing(png(3, 3))]);

  expect(server.requests.map((request) => imagesSent(request).length)).toEqual([100, 81, 82]);
  expect(imagesSent(server.requests[1]).at(-1)).toEqual(png(2, 2));
});

test("images are kept within Claude's 32 MB a request", async () => {
  const server = await modelServer([DONE]);

  await ask(connect('claude', server.url), [showing(Buffer.concat([png(1, 1), Buffer.alloc(3_000_000)]), 9)]);

  expect(server.requests[0].raw.length).toBeLessThan(32_000_000);
  expect(server.requests[0].raw.length).toBeGreaterThan(16_000_000);
});

test('sizes are read from JPEG, WebP and GIF headers', () => {
  const image = blank(300, 7);
  const files = [
    image.get_bytes_jpeg(80),
    image.get_bytes_webp(),
    Buffer.from('GIF89a\x2c\x01\x07\x00', 'latin1'),
  ];

  expect(files.map((file) => dimensionsOf(Buffer.from(file)))).toEqual(
    Array(3).fill({ width: 300, height: 7 }),
  );
  expect(dimensionsOf(Buffer.from('ffd8ffe0', 'hex'))).toBeUndefined();
});

test('Kimi gets its own call ids back, in their form even when they recur, and Claude gets others', async () => {
  const calls = [{ name: 'read_file', id: 'functions.read_file:0' }];
  const server = await modelServer([{ calls }, { calls }, DONE, DONE]);
  const kimi = connect('kimi', server.url);
  const history = [user('Hi')];

  for (const id of ['functions.read_file:0', 'functions.read_file:1']) {
    history.push((await ask(kimi, history)).message, result(id));
  }

  await ask(kimi, history);
  await ask(connect('claude', server.url), history);

  expect(server.requests[2].messages.flatMap(({ callId }) => callId ?? [])).toEqual([
    'functions.read_file:0',
    'functions.read_file:1',
  ]);
  expect(server.requests[3].raw).not.toContain('functions.');
});

test('the calls of a refused reply are recorded as not run, and the run exits 3', async () => {
  const server = await modelServer([{ calls: [write('made.txt', 'x')], stop: 'refusal' }, DONE]);
  const machine = createMachine();
  const { code, stdout } = await machine.run(['run', '--prompt', 'go', '--yolo', ...serverFlags(server)]);

  expect(code).toBe(3);
  expect(parseLines(stdout).find(({ type }) => type === 'error').data.code).toBe('refusal');
  expect(existsSync(join(machine.project, 'made.txt'))).toBe(false);

  await machine.run(['-p', 'Why?', '--resume', ...serverFlags(server)]);

  expect(server.requests[1].messages.find(({ role }) => role === 'tool').text).toMatch(/^Not run.*refusal/);
});

test.each(['gemini', 'gemini-compat', 'claude'])(
  'signatures that %s refuses stay out, and new ones go',
  async (id) => {
    const server = await modelServer([{ reasoning: 'Hm.', calls: [{ name: 'read_file', id: 'b' }] }, DONE]);
    const model = id === 'claude' ? 'claude-opus-5-5' : 'gemini-3.8-flash';
    const provider = connect(id, `${server.url}${id === 'gemini-compat' ? '/v1beta/openai' : ''}`, { model });
    const opaque = { signature: 'stale' };
    const old = assistant({ type: 'reasoning', text: 'Old.', opaque }, { ...call('a'), opaque });
    const history = [user('Hi'), { ...old, origin: { provider: id, model } }, result('a')];
    const first = await ask(provider, history);
    const second = await ask(provider, [...history, first.message, result('b')]);
    const { signature } = first.message.content.findLast((part) => part.opaque).opaque;

    expect([first.retries.length, second.retries.length, server.refusals.length]).toEqual([1, 0, 1]);
    expect(server.requests[2].raw).not.toContain('stale');
    expect(server.requests[2].raw).toContain(signature);
  },
);

test('refused signatures stay out after a resume', async () => {
  const fail = { status: 400, message: 'Corrupted thought signature.' };
  const { chat, server, machine } = await chatWith('gemini', [
    { calls: [read('a.txt')] },
    { fail },
    DONE,
    DONE,
  ]);

  await chat.send('Read it');
  await chat.client.close();
  await machine.run(['-p', 'Thanks', '--resume', '--provider', 'gemini', '--llm-url', server.url]);

  expect(server.requests.map(({ raw }) => raw.includes('skip_thought'))).toEqual([false, false, true, true]);
});

test("a host that refuses block_binding is asked without it, and keeps the user's own betas", async () => {
  const fail = { status: 400, message: 'thinking.adaptive.block_binding: Extra inputs are not permitted' };
  const server = await modelServer(({ raw }) => (raw.includes('block_binding') ? { fail } : DONE));

  await ask(connect('claude', server.url, { headers: { 'anthropic-beta': 'mine' } }));

  expect(server.requests.map(({ headers }) => headers['anthropic-beta'])).toEqual([
    'thinking-binding-controls-2026-08-01,mine',
    'mine',
  ]);
});

test('Haiku 5.5 goes on at once after the start of its chat has changed', async () => {
  const server = await modelServer([{ reasoning: 'Hm.', text: 'Hello.' }, DONE]);
  const provider = connect('claude', server.url, { model: 'claude-haiku-5-5' });
  const { message } = await ask(provider, [user('Hi')]);

  await ask(provider, [user('A summary'), message, user('Go on')]);

  expect(server.refusals).toEqual([]);
});

test("Gemini's continuation repeats the request with its token, and the pieces are one answer", async () => {
  const script = [{ text: 'Half a wo', stop: 'paused' }, { fail: { status: 503 } }, { text: 'rd.' }];
  const { chat, server } = await chatWith('gemini', script);

  expect(await chat.send('go')).toEqual({ outcome: 'done', text: 'Half a word.' });
  expect(server.requests[2].body).toEqual({ ...server.requests[0].body, continuationToken: btoa('after 9') });

  const shown = chat.events.slice(chat.events.findIndex(({ type }) => type === 'retry'));

  expect(shown.map((event) => (event.type === 'text_delta' ? event.text : '')).join('')).toBe('Half a word.');
  expect(chat.events.findLast(({ type }) => type === 'usage').spending.usage.output).toBe(10);
});

test('a turn that Claude paused is asked for again, with that reply last', async () => {
  const { chat, server } = await chatWith('claude', [
    { text: 'First.', stop: 'paused' },
    { text: ' Second.' },
  ]);

  expect(await chat.send('go')).toEqual({ outcome: 'done', text: 'First. Second.' });
  expect(server.requests[1].messages.at(-1)).toEqual({ role: 'assistant', text: 'First.' });
});

test('continuations stop at the budget', async () => {
  const server = await modelServer(() => ({ text: 'More.', stop: 'paused', usage: { output: 5_000_000 } }));
  const flags = ['--provider', 'gemini', '--llm-url', server.url, '--max-cost', '0.5'];
  const { stderr } = await createMachine().run(['-p', 'go', ...flags]);

  expect(stderr).toContain('reaches its cap');
  expect(server.requests).toHaveLength(1);
});
