import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, truncateSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { voiceService } from '../../src/features/voice/speech-server.ts';
import { findDirectories } from '../../src/platform/environment.ts';
import { read, resultsSent } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine, temporaryDirectory, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const GROQ_KEY = 'gsk_0123456789abcdefghij';
const SOUND = `RIFF${'sound '.repeat(20)}`;

/** Also a proxy, which refuses every tunnel and keeps its target. */
async function transcriber(status = 200, reply: unknown = { text: ' Open @notes,\n please. ' }) {
  const requests = [];
  const tunnels: string[] = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    const form = await new Response(await buffer(request), {
      headers: { 'content-type': headers['content-type'] },
    }).formData();

    requests.push({
      url,
      key: headers.authorization,
      ...Object.fromEntries(form),
      file: await form.get('file').text(),
    });
    response.writeHead(status, { connection: 'close' }).end(JSON.stringify(reply));
  }).listen(0, '127.0.0.1');

  server.on('connect', (request, socket) => {
    tunnels.push(request.url);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  await once(server, 'listening');
  onTestFinished(() => void server.close());

  return { url: `http://127.0.0.1:${server.address().port}`, requests, tunnels, close: () => server.close() };
}

async function chatWith(voice: object, options = {}) {
  const machine = createMachine({ 'my note.WAV': SOUND, 'empty.mp3': '', 'note.ogg': SOUND, 'long.wav': '' });

  machine.configure({ voice });
  truncateSync(join(machine.project, 'long.wav'), 26 * 1024 * 1024);

  return { machine, chat: await openChat(machine, await modelServer([]), options) };
}

/** A stand-in for a microphone, alone on the PATH. Like the real ones, it finishes its file when it is stopped. */
function recorder(name: string, script?: string) {
  const folder = temporaryDirectory();
  const recording = `for file; do :; done
trap 'printf "${SOUND}" > "$file"; exit 1' TERM
echo "$PWD/$file" > "${folder}/path"
/bin/sleep 600 & wait`;

  writeFiles(folder, { [name]: `#!/bin/sh\n${script ?? recording}\n` });
  chmodSync(join(folder, name), 0o755);

  const path = join(folder, 'path');

  return { env: { PATH: folder }, file: () => (existsSync(path) ? readFileSync(path, 'utf8').trim() : '') };
}

test.each(['my note.WAV', '"my note.WAV"', 'my\\ note.WAV', '@"./my note.WAV"'])(
  '/voice %s is transcribed and sent, and the Groq key stays away from another server',
  async (argument) => {
    const server = await transcriber();
    const { chat } = await chatWith(
      { baseUrl: server.url, groqApiKey: GROQ_KEY },
      { env: { GROQ_API_KEY: GROQ_KEY } },
    );
    const text = 'Open @notes, please.';

    expect(await chat.command(`/voice ${argument}`)).toEqual({ text, send: { text, literal: true } });
    expect(server.requests).toEqual([
      {
        url: '/v1/audio/transcriptions',
        key: undefined,
        file: SOUND,
        model: 'whisper-large-v3-turbo',
        response_format: 'json',
      },
    ]);
  },
);

test('first use asks for a Groq key and a model, keeps the key out of the settings, and obeys the proxy', async () => {
  const proxy = await transcriber();
  const answers = ['groq', ` ${GROQ_KEY} `, 'whisper-large-v3'];
  const { machine, chat } = await chatWith(
    {},
    { env: { HTTPS_PROXY: proxy.url }, answer: () => answers.shift() },
  );

  await expect(chat.command('/voice my note.WAV')).rejects.toThrow(/The proxy .* answered 403/);

  const { voice } = JSON.parse(readFileSync(join(machine.configDirectory, 'config.json'), 'utf8'));
  const directories = findDirectories({ env: {}, cwd: machine.project, home: machine.home });

  expect(proxy.tunnels).toEqual(['api.groq.com:443']);
  expect(chat.questions[1].secret).toBe(true);
  expect(voice).toEqual({ model: 'whisper-large-v3' });
  expect((await voiceService(voice, directories, {})).apiKey).toBe(GROQ_KEY);
  expect((await voiceService({ baseUrl: proxy.url }, directories, {})).apiKey).toBeUndefined();
});

test("set-up for another server saves that server's key", async () => {
  const server = await transcriber();
  const answers = ['other', `${server.url.slice('http://'.length)}/inference`, 'own-key', 'base'];
  const { chat } = await chatWith({}, { answer: () => answers.shift() });

  expect((await chat.command('/voice setup')).text).toBe('Voice is set up.');

  await chat.command('/voice my note.WAV');

  expect(server.requests).toMatchObject([{ url: '/inference', key: 'Bearer own-key', model: 'base' }]);
});

test('the Groq key is hidden from tool results and from the settings report', async () => {
  const machine = createMachine({ 'notes.txt': GROQ_KEY });
  const server = await modelServer([{ calls: [read('notes.txt')] }, { text: 'Done.' }]);

  machine.configure({ voice: { groqApiKey: GROQ_KEY } });
  await (await openChat(machine, server)).send('Go');

  expect(resultsSent(server)[0]).toContain('an API key, hidden');
  expect((await machine.run(['config'])).stdout).toContain('"groqApiKey": "****"');
});

test.each([
  ['rec', ''],
  ['arecord', ''],
  ['ffmpeg', ''],
  ['rec', null],
])('%s records until the answer %j, and its file is deleted', async (name, answer) => {
  const server = await transcriber();
  const { env, file } = recorder(name);
  const { chat } = await chatWith({ baseUrl: server.url }, { env });
  const result = chat.command('/voice');

  await expect.poll(file).toMatch(/\.wav$/);
  await chat.client.answer(chat.questions[0].id, answer);

  expect((await result).text).toBe(answer === null ? 'Nothing was sent.' : 'Open @notes, please.');
  expect(server.requests.map((request) => request.file)).toEqual(answer === null ? [] : [SOUND]);
  expect(existsSync(file())).toBe(false);
});

test.each([true, false])('a recording that stops by itself is sent only on a yes: %s', async (agrees) => {
  const server = await transcriber();
  const { env } = recorder('arecord', `printf "${SOUND}" > recording.wav`);
  const answer = ({ kind }) => (kind === 'confirm' ? agrees : undefined);
  const { chat } = await chatWith({ baseUrl: server.url }, { env, answer });

  expect('send' in (await chat.command('/voice'))).toBe(agrees);
  expect(server.requests).toHaveLength(agrees ? 1 : 0);
});

test('a recording that could not be transcribed can be tried again', async () => {
  const server = await transcriber(400, { error: { message: 'Busy' } });
  const { env } = recorder('arecord', `printf "${SOUND}" > recording.wav`);
  const answer = ({ kind }) => (kind === 'confirm' ? server.requests.length < 2 : undefined);
  const { chat } = await chatWith({ baseUrl: server.url }, { env, answer });

  await expect(chat.command('/voice')).rejects.toThrow('Busy');
  expect(server.requests.map((request) => request.file)).toEqual([SOUND, SOUND]);
});

test('a recorder that fails closes the question and is quoted', async () => {
  const { env } = recorder('arecord', 'echo "no sound card" >&2; exit 1');
  const { chat } = await chatWith({ baseUrl: (await transcriber()).url }, { env });

  await expect(chat.command('/voice')).rejects.toThrow(
    'arecord could not record. Check the microphone. no sound card',
  );
  expect(chat.events.some(({ type }) => type === 'question_closed')).toBe(true);
});

test.each([
  ['', 'No recorder is installed'],
  ['absent.wav', 'There is no file at'],
  ['note.ogg', 'not a .wav or .mp3 file'],
  ['empty.mp3', 'is empty'],
  ['long.wav', 'over the limit of 25 MB'],
])('/voice %s is refused before any question', async (argument, cause) => {
  const { chat } = await chatWith({}, { env: { PATH: temporaryDirectory() } });

  await expect(chat.command(`/voice ${argument}`)).rejects.toThrow(cause);
});

test.each([
  [200, { text: ' [BLANK_AUDIO]\n' }, 'No speech was heard'],
  [200, { error: 'failed to read audio data' }, 'failed to read audio data'],
  [401, { error: { message: 'Invalid API Key' } }, 'Invalid API Key. Check the API key'],
  [413, {}, 'takes no file this large'],
])('the answer %d %j is explained', async (status, reply, cause) => {
  const { chat } = await chatWith({ baseUrl: (await transcriber(status, reply)).url });

  await expect(chat.command('/voice my note.WAV')).rejects.toThrow(cause);
});

test('a dead server is named', async () => {
  const server = await transcriber();
  const { chat } = await chatWith({ baseUrl: server.url });

  server.close();

  await expect(chat.command('/voice my note.WAV')).rejects.toThrow(`Is the server running at ${server.url}?`);
});
