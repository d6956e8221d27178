import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { resultsSent } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { html, PNG, redirect, serve, startSite } from '../../support/site.ts';
import { imageServer, PLAIN, STREAM, sendEvents, sendJson } from './image-server.ts';

const approve = (question) => (question.kind === 'approve' ? { decision: 'once' } : true);

async function generate(
  baseUrl: string,
  args = {},
  { machine = createMachine(), settings = {}, mode = undefined } = {},
) {
  const call = { name: 'generate_image', args: { prompt: 'a banana', outputPath: 'art.png', ...args } };
  const server = await modelServer([{ calls: [call] }, { text: 'Done.' }]);

  machine.configure({ imageGen: { enabled: true, baseUrl, ...settings } });

  const chat = await openChat(machine, server, { answer: approve, mode });

  expect((await chat.send('go')).outcome).toBe('done');

  return {
    ...chat,
    server,
    project: machine.project,
    result: resultsSent(server)[0],
    files: readdirSync(machine.project),
    progress: chat.events.flatMap((event) => (event.type === 'image_progress' ? event.progress : [])),
    made: chat.events.find((event) => event.type === 'image_result')?.result,
  };
}

test('an image is saved, with progress for the terminal and events for clients', async () => {
  const images = await imageServer();
  const { progress, made, events, project } = await generate(images.url);
  const path = join(project, 'art.png');
  const { requestId } = made;
  const identity = { requestId, prompt: 'a banana', model: 'sd35_medium', steps: 28 };

  expect(images.orders).toEqual([
    {
      ...{ prompt: 'a banana', model: 'sd35_medium', n: 1, steps: 28, guidance_scale: 4.5 },
      ...{ response_format: 'url', progress_format: 'url', progress_interval: 1 },
    },
  ]);
  expect(progress).toEqual([
    { ...identity, phase: 'queued', total: 28, percent: 0, message: expect.any(String) },
    { requestId, phase: 'start', total: 2 },
    { requestId, phase: 'progress', step: 1, total: 2, percent: 50, preview_url: '/previews/1.png' },
  ]);
  expect(made).toEqual({
    ...{ ...identity, ok: true, created: 1700000000 },
    images: [
      {
        ...identity,
        index: 0,
        path,
        url: `${images.url}/files/1.png`,
        b64_json: null,
        mime_type: 'image/png',
      },
    ],
  });
  expect(events).toContainEqual(expect.objectContaining({ type: 'tool_output', text: 'Step 1 of 2\n' }));
  expect(events.find(({ message }) => message?.role === 'tool').message.display.pictures).toEqual([path]);
  expect(readFileSync(path)).toEqual(PNG);
});

test('several images take one question that names an overwrite, keep base64 from the model, and can be undone', async () => {
  const images = await imageServer();
  const machine = createMachine({ 'art-2.png': 'mine' });
  const options = {
    n: 2,
    seed: 0,
    guidance_scale: 0,
    size: '512x768',
    negative_prompt: 'blur',
    model: 'flux',
  };
  const chat = await generate(
    `${images.url}/v1/`,
    { ...options, steps: '4', response_format: 'b64_json' },
    { machine },
  );

  expect(images.orders).toMatchObject([{ ...options, steps: 4 }]);
  expect(chat.questions).toMatchObject([
    { display: { title: 'Generate Image', subject: 'art-1.png, art-2.png (overwrites it)' } },
  ]);
  expect(chat.result).toMatch(/^Saved art-1.png .*\nOverwrote art-2.png /);
  expect(chat.made.images[1]).toMatchObject({ index: 1, url: null, b64_json: PNG.toString('base64') });
  expect(chat.server.requests.at(-1).raw).not.toContain(PNG.toString('base64'));

  await chat.command('/undo');

  expect([readdirSync(machine.project), machine.read('art-2.png')]).toEqual([['art-2.png'], 'mine']);
});

test.each([
  ['is missing', html('', 404)],
  ['reports an error', sendEvents(['error', { message: 'no previews' }])],
  ['lacks a result', sendEvents(['start', {}])],
])('the plain route is tried when the stream %s', async (_, handler) => {
  const { progress, files } = await generate((await imageServer({ [STREAM]: handler })).url);

  expect(progress.at(-1)).toMatchObject({ phase: 'fallback', prompt: 'a banana', steps: 28 });
  expect(files).toEqual(['art.png']);
});

test('with previews off, the stream is not used', async () => {
  const images = await imageServer();

  await generate(images.url, {}, { settings: { realtimeProgress: false } });

  expect(images.requests).toEqual([PLAIN, '/files/1.png']);
});

test.each([
  { n: 5 },
  { steps: 0 },
  { guidance_scale: 31 },
  { size: '500x500' },
  { seed: 1.5 },
  { outputPath: 'a.ts' },
])('%j is refused before the server hears of it', async (args) => {
  const images = await imageServer();

  expect((await generate(images.url, args)).result).toMatch(
    new RegExp(`^Not run: \`?${Object.keys(args)[0]}`),
  );
  expect(images.requests).toEqual([]);
});

test('ask mode makes no image', async () => {
  expect(await generate((await imageServer()).url, {}, { mode: 'ask' })).toMatchObject({
    result: expect.stringContaining('ask mode'),
    files: [],
  });
});

test('an image on another host is not fetched, directly or by a redirect', async () => {
  const other = await startSite({ '/': serve('image/png', PNG) });
  const naming = await imageServer({ [STREAM]: sendEvents(['result', { data: [{ url: other.url }] }]) });
  const redirecting = await imageServer({ '/files/1.png': redirect(other.url) });

  expect((await generate(naming.url)).result).toContain('response_format b64_json');
  expect((await generate(redirecting.url)).result).toContain('answered 302');
  expect(other.requests).toEqual([]);
});

test.each([
  ['not an image', { '/files/1.png': html('<p>Log in</p>') }],
  ['limit of 32 MB', { '/files/1.png': serve('image/png', '', { 'content-length': '33000000' }) }],
  ['out of memory', { [STREAM]: html('', 404), [PLAIN]: sendJson({ detail: 'out of memory' }, 500) }],
])('nothing is saved, and the model is told "%s"', async (text, routes) => {
  expect(await generate((await imageServer(routes)).url)).toMatchObject({
    result: expect.stringContaining(text),
    files: [],
  });
});

test('a dead server is named', async () => {
  const images = await imageServer();

  images.close();

  expect((await generate(images.url)).result).toContain(`Could not reach ${images.host}`);
});

test('a file that the user saves during the generation survives', async () => {
  const machine = createMachine();
  const images = await imageServer({
    '/files/1.png': (response) => {
      machine.write({ 'art.png': 'mine' });
      response.end(PNG);
    },
  });

  expect((await generate(images.url, {}, { machine })).result).toContain('changed in the meantime');
  expect(machine.read('art.png')).toBe('mine');
});

test.each([
  ['select', {}],
  ['text', { '/v1/models': html('', 500) }],
])('/imagegen asks for the model by a %s question, and turns the tool on and off', async (kind, routes) => {
  const machine = createMachine();
  const images = await imageServer(routes);
  const server = await modelServer(() => ({ text: 'Hello.' }));
  const answers = [images.url, null, ` ${images.host}/v1 `, 'flux'];
  const chat = await openChat(machine, server, { answer: () => answers.shift() });

  for (const line of ['/imagegen', '/imagegen setup', '/imagegen disable']) {
    await chat.command(line);
    await chat.send('hello');
  }

  expect(chat.questions[1].kind).toBe(kind);
  expect(
    server.requests
      .filter(({ toolNames }) => toolNames.length > 0)
      .map(({ toolNames }) => toolNames.includes('generate_image')),
  ).toEqual([false, true, false]);
  expect(JSON.parse(readFileSync(join(machine.configDirectory, 'config.json'), 'utf8')).imageGen).toEqual({
    enabled: false,
    baseUrl: images.url,
    model: 'flux',
  });
});
