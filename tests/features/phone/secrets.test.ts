import { expect, test } from 'vitest';
import { patch, shell } from '../../support/calls.ts';
import { requestOn, startRelay } from '../../support/relay.ts';
import { pairedMachine, textsOn } from './setup.ts';

const TOKEN = `ghp_${'a1'.repeat(18)}`;

test.each([
  ['an edit of a protected file', patch('.env', 'PORT=1', 'PORT=2')],
  ['a command that holds a secret', shell(`echo ${TOKEN} > token.txt`)],
])('%s reaches the phone without the secret, and is approved only on the computer', async (_, call) => {
  const { open, phone } = await pairedMachine((await startRelay()).url, { '.env': 'PORT=1\nNOTE=private\n' });
  const chat = await open([{ calls: [call] }, { text: `It is ${TOKEN}.` }]);
  const turn = chat.send('go');
  const request = await requestOn(phone);

  expect(request.action.partial).toBe(true);
  await chat.client.answer(request.id, { decision: 'once' });
  await turn;
  await expect.poll(() => textsOn(phone).at(-1)).toBe('It is [a secret, hidden by Banana].');
  expect(JSON.stringify([request, phone.view])).not.toMatch(/ghp_|private/);
});
