import { expect, test } from 'vitest';
import { concealKeys } from '../../../src/agent/secrets/concealment.ts';
import { StreamedText } from '../../../src/features/phone/streamed-text.ts';
import { patch, read, shell, write } from '../../support/calls.ts';
import { requestOn } from '../../support/relay.ts';
import { chatOn, controlledMachine, DONE, pairedMachine, textsOn } from './setup.ts';

const TOKEN = `ghp_${'a1'.repeat(18)}`;

test.each([
  ['an edit of a protected file', patch('.env', 'PORT=1', 'PORT=2')],
  ['a read of a protected file', read('.env')],
  ["a write of the project's settings", write('.banana/settings.local.json', '{}')],
  ['a command that writes them', shell('mkdir -p .banana && echo {} > .banana/settings.local.json')],
  ['a command that holds a secret', shell(`echo ${TOKEN} > token.txt`)],
])('%s reaches the phone without the secret, and is approved only on the computer', async (_, call) => {
  const { open, phone } = await controlledMachine({ '.env': 'PORT=1\nNOTE=private\n' });
  const chat = await open([{ calls: [call] }, { text: `It is ${TOKEN}.` }]);
  const turn = chat.send('go');
  const request = await requestOn(phone);

  expect(request.action.partial).toBe(true);
  await phone.answer(request, 'approve');
  // The phone's messages are taken in order.
  await phone.setMode(chatOn(phone), 'agent');
  expect(await chat.client.answer(request.id, { decision: 'once' })).toBe(true);
  await turn;
  await expect.poll(() => textsOn(phone).at(-1)).toBe('It is [a secret, hidden by Banana].');
  expect(JSON.stringify([request, phone.view])).not.toMatch(/ghp_|private/);
});

test('a chat goes by its first prompt, with no part of a secret, and only under full control', async () => {
  const { open, phone, relay } = await controlledMachine();
  const approving = await pairedMachine(relay.url);
  const prompt = `Log in to the build host with ${TOKEN} and push`;

  await (await open([DONE])).send(prompt);
  await (await approving.open([DONE])).send(prompt);
  await expect
    .poll(() => [textsOn(phone).at(-1), textsOn(approving.phone).at(-1)])
    .toEqual([DONE.text, DONE.text]);

  expect(chatOn(phone).state.status.title).toMatch(/^Log in to the build host with \[a secret/);
  expect(JSON.stringify(approving.phone.view)).not.toContain('Log in');
});

test('a secret that the user let the model read stays hidden from the phone, as it streams and afterwards', async () => {
  const { open, phone } = await controlledMachine({ '.env': 'DB_PASSWORD=hunter2-Zebra9\n' });
  const text = 'The password is hunter2-Zebra9 and no other.';
  const chat = await open([{ calls: [shell('cat .env')] }, { text, delayMs: 40 }], {
    answer: () => ({ decision: 'once' }),
  });
  const views: unknown[] = [];

  phone.subscribe((view) => views.push(view));
  await chat.send('go');
  await expect.poll(() => textsOn(phone).at(-1)).toContain('hidden by Banana] and no other.');
  expect(JSON.stringify(chat.events)).toContain('DB_PASSWORD=hunter2');
  expect(JSON.stringify(views)).not.toContain('hunter');
});

test("a receipt's diff leaves out protected files", async () => {
  const { open, phone } = await controlledMachine({ '.env': 'NOTE=private\n' });
  const chat = await open([{ calls: [shell('echo MORE=1 >> .env; echo open > a.txt')] }, DONE], {
    yolo: true,
  });
  const checkpoint = () => chatOn(phone)?.entries.find((entry) => entry.checkpoint)?.checkpoint;

  await chat.send('go');
  await expect.poll(checkpoint).toBeDefined();

  const { diff, withheld } = await phone.diff(chatOn(phone), checkpoint());

  expect([diff.includes('+open'), diff.includes('NOTE'), withheld]).toEqual([true, false, ['.env']]);
});

test.each([1, 2, 3, 7, 50])('streamed in pieces of %i, no part of a secret is shown', (size) => {
  const keys = ['PHRASE=correct horse 9 battery'];
  const secrets = `use ${TOKEN}, or correct horse 9 battery, or Authorization: Bearer Zq7${'x'.repeat(20)} 끝`;
  const text = `${'A plain line.\n'.repeat(size === 50 ? 5000 : 1)}${secrets}\n`;
  const stream = new StreamedText();
  let shown = '';

  for (let start = 0; start < text.length; start += size) {
    stream.add(text.slice(start, start + size));
    shown += stream.take(keys);
  }

  expect(shown).toBe(concealKeys(text, keys));
  expect(shown).not.toMatch(/ghp_|correct|Zq7/);
});
