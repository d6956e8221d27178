import { expect, test } from 'vitest';
import { read } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const WARNING = 'scripted cannot see images. Choose a model that can with /model.';

test.each([
  [
    ['completion', 'tools'],
    [WARNING, WARNING],
  ],
  [['completion', 'tools', 'vision'], []],
])(
  'an image for an Ollama model with %j warns once if it is left out, mentioned or read',
  async (capabilities, warnings) => {
    const done = { text: 'Done.' };
    const server = await modelServer([done, done, { calls: [read('p.png')] }, done], { capabilities });
    const { send, notices } = await openChat(
      createMachine({ 'p.png': Buffer.from(PIXEL, 'base64') }),
      server,
      {
        choice: { provider: 'ollama', baseUrl: server.url, model: 'scripted' },
      },
    );

    await send('What is in @@p.png');
    await send('Thanks');
    await send('Read it yourself');

    expect(notices).toEqual(warnings);
    expect(server.requests[0]?.raw.includes(PIXEL)).toBe(warnings.length === 0);
  },
);
