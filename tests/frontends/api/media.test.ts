import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { write } from '../../support/calls.ts';
import { serveInProcess } from './in-process.ts';

const WAV = Buffer.from('RIFF\0\0\0\0WAVEfmt speech');
const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

async function mock(answer: (response: ServerResponse) => void) {
  const requests: { headers: IncomingMessage['headers']; body: string }[] = [];
  const server = createServer(async (request, response) => {
    requests.push({ headers: request.headers, body: (await buffer(request)).toString() });
    answer(response);
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());

  return { baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

function form(name: string, fields: Record<string, string> = {}) {
  const body = new FormData();

  body.set('file', new Blob([WAV]), name);

  for (const [key, value] of Object.entries(fields)) {
    body.set(key, value);
  }

  return { method: 'POST', body };
}

test('speech is transcribed and answered, as a form or a streamed body, and what needs approval is denied', async () => {
  const { baseUrl, requests } = await mock((response) => response.end('{"text":"Make a file"}'));
  const { machine, model, http } = await serveInProcess(
    [{ calls: [write('a.txt', 'x')] }, { text: 'I may not.' }, { text: 'Still no.' }],
    { config: { voice: { baseUrl } } },
  );
  const first = await http('/api/voice', {
    ...form('Note.WAV', { text: 'Please:', model: 'whisper-large-v3' }),
    headers: { 'x-groq-api-key': 'given' },
  });
  const { sessionId } = first.body;

  expect(first.body).toEqual({
    type: 'voice_done',
    transcript: 'Make a file',
    finalResponse: 'I may not.',
    usage: null,
    sessionId: expect.any(String),
  });
  expect(requests[0]).toMatchObject({
    headers: { authorization: 'Bearer given' },
    body: expect.stringMatching(/WAVEfmt speech.*whisper-large-v3\r/s),
  });
  expect(model.requests[0]?.messages.at(-1)?.text).toBe('Please:\n\nMake a file');
  expect(existsSync(join(machine.project, 'a.txt'))).toBe(false);

  const streamed = { method: 'POST', body: new Blob([WAV]).stream(), duplex: 'half' } as const;

  expect((await http(`/api/voice?sessionId=${sessionId}`, streamed)).body).toMatchObject({
    finalResponse: 'Still no.',
    sessionId,
  });
  expect(requests[1]?.body).toContain('whisper-large-v3-turbo');
});

test('a fault of the caller is 400 or 413, and one downstream is 500', async () => {
  const { baseUrl, requests } = await mock((response) => response.end('{"text":" "}'));
  const { http, connect } = await serveInProcess([], { limits: { bodyBytes: 2000 } });
  const large = Buffer.concat([WAV, Buffer.alloc(3000)]);

  async function expectRefusal(init: RequestInit, status: number, words: string) {
    expect(await http('/api/voice', { method: 'POST', ...init })).toEqual({
      status,
      body: { error: expect.stringContaining(words) },
    });
  }

  await expectRefusal(form('a.wav'), 400, 'needs a key');

  // With one socket open, its settings are those of HTTP too.
  await (await connect()).request({ type: 'update_config', config: { voice: { baseUrl } } });

  await expectRefusal({}, 400, 'no audio');
  await expectRefusal({ body: new FormData() }, 400, '');
  await expectRefusal(form('a.ogg'), 400, 'not a .wav or .mp3');
  await expectRefusal({ body: 'plain words' }, 400, 'not a .wav or .mp3');
  await expectRefusal(form('a.mp3', { model: 'tiny' }), 400, 'no voice model "tiny"');
  await expectRefusal(form('a.mp3', { sessionId: '../x' }), 400, 'no saved chat');
  await expectRefusal({ body: large }, 413, '25 MB');
  await expectRefusal({ body: new Blob([large]).stream(), duplex: 'half' }, 413, '25 MB');

  expect(requests).toEqual([]);

  await expectRefusal(form('a.wav'), 500, 'No speech');
});

test('a voice turn stops when its caller hangs up, and too many at once are refused', async () => {
  const { baseUrl } = await mock((response) => response.end('{"text":"Hello"}'));
  const { http, model } = await serveInProcess([{ stall: 'before_headers' }], {
    config: { voice: { baseUrl } },
    limits: { voiceRequests: 1 },
  });
  const caller = new AbortController();

  http('/api/voice', { ...form('a.wav'), signal: caller.signal }).catch(() => {});
  await expect.poll(() => model.requests).toHaveLength(1);

  expect((await http('/api/voice', form('a.wav'))).status).toBe(429);

  caller.abort();
  await expect.poll(() => model.requests[0]?.abandoned).toBe(true);
  await expect.poll(async () => (await http('/api/voice', form('a.ogg'))).status).toBe(400);
});

test("an image's previews and result are streamed, and listed in done", async () => {
  const events = {
    start: { total: 2 },
    progress: { step: 1, total: 2, percent: 50, preview: 'abc', type: 'latent' },
    result: { created: 7, data: [{ b64_json: PNG }] },
  };
  const { baseUrl } = await mock((response) =>
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(
      Object.entries(events)
        .map(([name, data]) => `event: ${name}\ndata: ${JSON.stringify(data)}\n\n`)
        .join(''),
    ),
  );
  const call = { name: 'generate_image', args: { prompt: 'A fig', outputPath: 'fig.png' } };
  const { machine, connect } = await serveInProcess([{ calls: [call] }, { text: 'Drawn.' }], {
    config: { imageGen: { enabled: true, baseUrl } },
  });
  const client = await connect();
  const { generatedImages } = await client.chat('Draw', () => ({ allowed: true }));

  expect(generatedImages).toMatchObject([{ index: 0, path: join(machine.project, 'fig.png'), url: null }]);
  expect(client.frames.filter(({ type }) => type.startsWith('image'))).toMatchObject([
    { phase: 'queued', prompt: 'A fig', percent: 0 },
    { phase: 'start' },
    { type: 'image_generation_progress', phase: 'progress', percent: 50, preview: 'abc' },
    { type: 'image_generation_result', ok: true, created: 7, images: generatedImages },
  ]);
});
