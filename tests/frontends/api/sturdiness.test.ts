import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { connect as connectTcp } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { settingsSchema } from '../../../src/config/settings.ts';
import type { Question } from '../../../src/protocol/questions.ts';
import { type ApiClient, openSocket } from '../../support/api.ts';
import { read, write } from '../../support/calls.ts';
import { serveInProcess, TOKEN } from './in-process.ts';

const SEED = 20_260_408;
const MEGABYTE = 1024 * 1024;

test('a client that joins the engine late sees the ticket, the first answer wins, and the socket is told', async () => {
  const { machine, engines, connect } = await serveInProcess([
    { calls: [write('a.txt', 'x')] },
    { calls: [write('b.txt', 'y')] },
    { text: 'Done.' },
  ]);
  const client = await connect();
  const seen: Question[] = [];

  client.send({ type: 'chat', text: 'Go' });

  const { ticketId } = await client.until('permission_requested');
  const engine = engines[1];

  engine?.subscribe((event) => event.type === 'question' && seen.push(event.question));

  expect(seen).toMatchObject([{ id: ticketId, display: { subject: 'a.txt' } }]);
  expect(await engine?.answer(ticketId, { decision: 'deny' })).toBe(true);
  expect(await client.next()).toEqual({ type: 'permission_closed', ticketId });

  const second = await client.until('permission_requested');
  const late = await client.request({ type: 'permission_response', ticketId, allowed: true });

  expect(late.message).toContain('already closed');

  client.send({ type: 'permission_response', ticketId: second.ticketId, allowed: true });
  await client.until('done');

  expect(await engine?.answer(second.ticketId, { decision: 'deny' })).toBe(false);
  expect(['a.txt', 'b.txt'].map((name) => existsSync(join(machine.project, name)))).toEqual([false, true]);
});

/** A server whose every reply to `list_memories` takes most of a megabyte. */
async function withLargeReplies(...[script, options]: Parameters<typeof serveInProcess>) {
  const server = await serveInProcess(script, options);
  const facts = JSON.stringify([{ id: '1', fact: 'Short', padding: 'x'.repeat(0.9 * MEGABYTE) }]);

  server.machine.write({ 'a.txt': 'apple', '../home/.config/banana-code/memory.json': facts });

  return { ...server, client: await server.connect() };
}

/** More than the kernel's buffers take, and more than would get the socket dropped if it were all sent. */
function askForMuch(client: ApiClient) {
  for (let count = 0; count < 80; count += 1) {
    client.send({ type: 'list_memories' });
  }
}

test('a slow reader holds back its own turn and requests, and loses nothing', async () => {
  let answerModel = () => {};
  const held = new Promise<void>((resolve) => {
    answerModel = resolve;
  });
  const { client, model, connect, engines, paces } = await withLargeReplies(async ({ messages }) => {
    await held;

    return messages.at(-1)?.text === 'Slow' ? { calls: [read('a.txt')] } : { text: 'Done.' };
  });
  const events: string[] = [];

  client.socket.pause();
  client.send({ type: 'chat', text: 'Slow' });
  await expect.poll(() => model.requests).toHaveLength(1);
  engines[1]?.subscribe(({ type }) => events.push(type));

  askForMuch(client);
  await expect
    .poll(() => Promise.race([paces[1]?.(new AbortController().signal), sleep(300, 'held')]))
    .toBe('held');

  const other = await connect();

  answerModel();
  await expect.poll(() => events).toContain('tool_running');
  await other.chat('Quick');

  expect(events).not.toContain('step_start');

  client.socket.resume();

  expect(await client.until('done')).toMatchObject({ finalResponse: 'Done.' });
  await expect.poll(() => client.frames.filter(({ type }) => type === 'memories_list').length).toBe(80);
});

test('a socket that leaves too much unread is dropped, and its turn stops', async () => {
  const { client, model } = await withLargeReplies([{ stall: 'before_headers' }], {
    limits: { behindBytes: Number.POSITIVE_INFINITY, unreadBytes: 2 * MEGABYTE },
  });

  client.socket.pause();
  client.send({ type: 'chat', text: 'Go' });
  await expect.poll(() => model.requests).toHaveLength(1);
  askForMuch(client);

  await expect.poll(() => model.requests[0]?.abandoned).toBe(true);
});

test('too large a frame closes the socket, and too many waiting requests are refused', async () => {
  const { connect } = await serveInProcess([{ stall: 'before_headers' }], {
    limits: { frameBytes: 1000, waitingRequests: 2 },
  });
  const client = await connect();

  for (const text of ['One', 'Two', 'Three']) {
    client.send({ type: 'chat', text });
  }

  expect((await client.until()).message).toContain('At most 2 requests');

  client.send({ type: 'chat', text: 'x'.repeat(1000) });

  expect(await client.closed).toBe(1009);
});

const notText = fc.jsonValue().filter((value) => typeof value !== 'string');

const malformedFrame = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.uint8Array(),
  fc.json(),
  fc.nat(25).map((length) => '{"type":"chat","text":"Hi"}'.slice(0, length)),
  fc
    .nat(50_000)
    .map(
      (depth) => `{"type":"update_config","config":{"a":${'['.repeat(depth + 40)}${']'.repeat(depth + 40)}}}`,
    ),
  fc
    .record({ type: fc.oneof(notText, fc.constantFrom('constructor', '__proto__', 'CHAT')) })
    .map((frame) => JSON.stringify(frame)),
  fc
    .tuple(
      fc.constantFrom(
        'chat',
        'set_workspace',
        'load_session',
        'add_memory',
        'delete_memory',
        'permission_response',
      ),
      notText,
    )
    .map(([type, bad]) =>
      JSON.stringify({ type, text: bad, path: bad, sessionId: bad, fact: bad, id: bad, ticketId: bad }),
    ),
  fc
    .tuple(fc.constantFrom('set_workspace', 'load_session', 'delete_memory'), fc.string({ unit: 'binary' }))
    .map(([type, text]) => JSON.stringify({ type, path: `/missing\0${text}`, sessionId: text, id: text })),
);

test('fuzz: a malformed frame gets one error, before the token and after it', async () => {
  const { url, connect } = await serveInProcess();
  const client = await connect();

  await fc.assert(
    fc.asyncProperty(malformedFrame, async (frame) => {
      client.socket.send(frame);

      expect((await client.next()).message).toMatch(
        /^(?!.*(call stack|Cannot read prop|is not a function))./s,
      );
    }),
    { seed: SEED, numRuns: 400 },
  );
  await fc.assert(
    fc.asyncProperty(malformedFrame, async (frame) => {
      const stranger = await openSocket(url);

      stranger.socket.send(frame);

      expect(await stranger.closed).toBe(1008);
    }),
    { seed: SEED, numRuns: 40 },
  );

  expect(await client.request({ type: 'list_sessions' })).toEqual({ type: 'sessions_list', sessions: [] });
});

test('fuzz: whatever settings are sent and saved, the next connection can start', async () => {
  const { connect } = await serveInProcess();
  const client = await connect();
  const key = fc.oneof(
    fc.constantFrom(...Object.keys(settingsSchema.shape), '__proto__', 'toString'),
    fc.string(),
  );
  const outcomes = new Set<string>();

  await fc.assert(
    fc.asyncProperty(key, fc.jsonValue({ maxDepth: 3 }), async (name, value) => {
      outcomes.add(
        (await client.request({ type: 'update_config', config: { [name]: value }, save: true })).type,
      );
    }),
    { seed: SEED, numRuns: 120 },
  );

  expect([...outcomes].sort()).toEqual(['config_updated', 'error']);
  expect((await (await connect()).request({ type: 'update_config', config: {} })).type).toBe(
    'config_updated',
  );
});

test('fuzz: malformed HTTP, uploads and socket bytes never end the server', async () => {
  const { url, http } = await serveInProcess();
  const head = `Host: localhost\r\nAuthorization: Bearer ${TOKEN}\r\n`;
  const upgrade = 'Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n';
  const starts = fc.constantFrom(
    '',
    'GET /api/%',
    'GET /api/status HTTP/1.1\r\nHost: ',
    `GET / HTTP/1.1\r\n${head}${upgrade}Origin: `,
    `GET / HTTP/1.1\r\n${head}${upgrade}Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n`,
    `POST /api/voice HTTP/1.1\r\n${head}Transfer-Encoding: chunked\r\n\r\n`,
  );

  await fc.assert(
    fc.asyncProperty(starts, fc.oneof(fc.string(), fc.uint8Array()), async (start, noise) => {
      const socket = connectTcp(Number(new URL(url).port), '127.0.0.1').resume();

      socket.end(Buffer.concat([start, noise, ` HTTP/1.1\r\n${head}\r\n`].map((part) => Buffer.from(part))));
      await once(socket, 'close').catch(() => {});
    }),
    { seed: SEED, numRuns: 150 },
  );
  await fc.assert(
    fc.asyncProperty(fc.string(), fc.boolean(), async (noise, isBegun) => {
      const body = `${isBegun ? '--b\r\nContent-Disposition: form-data; name="file"' : ''}${noise}\r\n--b--`;
      const headers = { 'content-type': 'multipart/form-data; boundary=b' };

      expect((await http('/api/voice', { method: 'POST', headers, body })).status).toBe(400);
    }),
    { seed: SEED, numRuns: 50 },
  );

  expect((await http('/api/status')).status).toBe(200);
});
