import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { phoneMessageSchema } from '../../../src/remote/messages.ts';
import { resultsSent } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { requestOn, startRelay } from '../../support/relay.ts';
import {
  chatOn,
  choose,
  controlledMachine,
  DONE,
  openOn,
  pairedMachine,
  questionOn,
  says,
  textsOn,
  touches,
} from './setup.ts';

test('an approve-only phone is told that it is needed, and can do no more than approve, deny and stop', async () => {
  const { machine, phone } = await pairedMachine((await startRelay()).url);
  const asks = { name: 'ask_user', args: { question: 'Which?', options: ['Red', 'Blue'] } };
  const server = await modelServer([touches('made'), { calls: [asks] }, DONE]);
  const chat = await openChat(machine, server);
  const turn = chat.send('go');

  await phone.answer(await requestOn(phone), 'deny', 'Do this instead');

  const question = await questionOn(phone, 'confirm');
  const shown = chatOn(phone);

  expect(question).toMatchObject({ limit: 'computer', title: '' });
  await phone.choose(shown, question.id, '0');
  await phone.send(chat.id, says('Hello'));

  for (const attempt of [
    () => phone.setMode(shown, 'plan'),
    () => phone.undo(shown),
    () => phone.loadEarlier(shown),
  ]) {
    await expect(attempt()).rejects.toThrow('approve-only');
  }

  expect(phone.view).toMatchObject({ level: 'approve', unsent: [{ state: 'refused' }] });
  expect(await chat.client.answer(question.id, '1')).toBe(true);
  await turn;
  expect(server.requests.at(-1)?.raw).not.toMatch(/Hello|Do this instead/);
  expect(resultsSent(server).at(-1)).toBe('The user answered: Blue');
});

test("a phone's text is never a command, a shell line or a mention, in a message, a steer or a plan's revision", async () => {
  const { machine, phone, has } = await controlledMachine({
    'notes.txt': 'ATTACHED\n',
    '.banana/commands/mine.md': 'EXPANDED',
  });
  const texts = ['/yolo', '!touch made', '/mine', 'See @notes.txt'];
  const server = await modelServer([
    ...texts.map(() => DONE),
    touches('other'),
    { text: '1. A plan.' },
    { text: '1. Another.' },
  ]);
  const chat = await openChat(machine, server, { trust: true });

  for (const text of texts) {
    await phone.send(chat.id, says(text));
    await expect.poll(() => textsOn(phone).slice(-2)).toEqual([text, DONE.text]);
  }

  await phone.send(chat.id, says('Go on'));

  const request = await requestOn(phone);

  await phone.send(chat.id, says('Also @notes.txt'));
  await phone.setMode(chatOn(phone), 'plan');
  await phone.answer(request, 'deny');
  await choose(phone, 'select', 'revise');
  await choose(phone, 'text', 'Read @notes.txt');
  await choose(phone, 'select', 'later');

  expect(server.requests.at(-1)?.raw).toMatch(/See @notes.*Also @notes.*Read @notes/);
  expect(server.requests.at(-1)?.raw).not.toMatch(/ATTACHED|EXPANDED/);
  expect([has('made'), (await chat.client.status(chat.id)).yolo]).toEqual([false, false]);
});

test("a command's question stays on the computer, in a turn too, and an approval takes no other answer", async () => {
  const { open, phone, machine } = await controlledMachine();
  const chat = await open([touches('made'), DONE]);
  const config = () => readFileSync(join(machine.configDirectory, 'config.json'), 'utf8');
  const before = config();

  void chat.send('go');

  const request = await requestOn(phone);

  void chat.command('/settings');

  const question = await questionOn(phone, 'confirm');

  expect(question.limit).toBe('computer');
  expect(question).not.toHaveProperty('options');

  for (const answer of [[], true, 'always', null]) {
    await phone.choose(chatOn(phone), question.id, answer);
    await phone.choose(chatOn(phone), request.id, answer);
  }

  // The phone's messages are taken in order.
  await phone.setMode(chatOn(phone), 'agent');
  expect((await chat.client.snapshot(chat.id)).state.questions).toHaveLength(2);
  expect(config()).toBe(before);
});

test.each([
  { type: 'answer', requestId: 'id', digest: '', decision: 'always' },
  { type: 'choice', questionId: 'id', answer: { decision: 'session' } },
  { type: 'call', callId: 'id', call: { name: 'mode', chatId: 'id', mode: 'yolo' } },
  { type: 'call', callId: 'id', call: { name: 'settings.update', chatId: 'id' } },
  { type: 'call', callId: 'id', call: { name: 'start', chatId: '../id', folder: '~' } },
])('%j is no message of a phone', (message) => {
  expect(phoneMessageSchema.safeParse(message).success).toBe(false);
});

test('a chat that a program drives takes no message', async () => {
  const { open, phone } = await controlledMachine();
  const chat = await open([], { holder: { kind: 'server' } });

  await phone.send(chat.id, says('Hello'));
  await expect(phone.undo(await openOn(phone))).rejects.toThrow('Another program');
  await expect.poll(() => phone.view.unsent).toMatchObject([{ state: 'refused' }]);
});
