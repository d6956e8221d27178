import { expect, test } from 'vitest';
import { read, serverFlags } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const LOGO =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const PHOTO =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==';
const DONE = { text: 'Done.' };

const withImages = () =>
  createMachine({ 'logo.png': Buffer.from(LOGO, 'base64'), 'photo.png': Buffer.from(PHOTO, 'base64') });
const refusal = (message: string) => ({ fail: { status: 400, message } });
const refusingLogo = (message: string, replies: object[] = []) =>
  modelServer(({ raw }) => (raw.includes(LOGO) ? refusal(message) : (replies.shift() ?? DONE)));

test('an image that the provider refuses is left out with a notice, and stays out after a resume', async () => {
  const machine = withImages();
  const server = await refusingLogo('Could not process image', [{ calls: [read('logo.png')] }]);
  const first = await machine.run(['-p', 'Look at the logo', ...serverFlags(server)]);
  const second = await machine.run(['-p', 'Thanks', '--resume', ...serverFlags(server)]);

  expect(first).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/refused logo\.png.*Could not process/),
  });
  expect(second).toMatchObject({ code: 0, stdout: 'Done.\n' });
  expect(server.requests.map(({ raw }) => raw.includes(LOGO))).toEqual([false, true, false, false]);
  expect(server.requests[3].raw).toContain('An image was left out');
});

test.each(['claude', 'openai', 'gemini'])(
  '%s loses only the image that it refuses, whatever its words',
  async (provider) => {
    const server = await refusingLogo('Request contains an invalid argument');
    const chat = await openChat(withImages(), server, { choice: { provider, baseUrl: server.url } });

    expect((await chat.send('Compare @@logo.png and @@photo.png')).outcome).toBe('done');
    expect(chat.notices).toEqual([expect.stringMatching(/refused logo\.png, so/)]);

    const asked = server.requests.length;

    await chat.send('Here it is again: @@logo.png');

    expect(server.requests).toHaveLength(asked + 1);
    expect(server.requests.at(-1).raw).toContain(PHOTO);
    expect(chat.notices).toHaveLength(2);
  },
);

test('older images go when it is their number that is refused, and another model gets them again', async () => {
  const server = await modelServer(({ raw, body }) =>
    raw.includes(LOGO) && raw.includes('three') && body.model === 'scripted'
      ? refusal('Too many images')
      : DONE,
  );
  const chat = await openChat(withImages(), server);

  await chat.send('@@logo.png');

  expect((await chat.send('three: @@photo.png')).outcome).toBe('done');
  expect(server.requests.at(-1).raw).toContain(PHOTO);

  await chat.command('/model other');
  await chat.send('And you?');

  expect(server.requests.at(-1).raw).toContain(LOGO);
});

test.each([
  ['names another cause', 'Unsupported parameter: temperature', 1],
  ['comes without the image too', 'Your account is under review', 2],
])('a 400 that %s fails the turn and costs no image', async (_, message, requests) => {
  let isRefusing = true;
  const server = await modelServer(() => (isRefusing ? refusal(message) : DONE));
  const chat = await openChat(withImages(), server);

  expect(await chat.send('@@logo.png')).toMatchObject({
    failure: { message: expect.stringContaining(message) },
  });
  expect(server.requests).toHaveLength(requests);

  isRefusing = false;
  await chat.send('Again');

  expect(server.requests.at(-1).raw).toContain(LOGO);
  expect(chat.notices).toEqual([]);
});
