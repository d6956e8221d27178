import { expect, test } from 'vitest';
import { PhoneLink } from '../../../src/remote/phone/link.ts';
import { openChat } from '../../support/engine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { connectPhone, requestOn } from '../../support/relay.ts';
import { chatOn, controlledMachine, DONE, openOn, says, textsOn, touches } from './setup.ts';

test('a message typed offline is kept through a reload, shown as unsent, and then delivered', async () => {
  const { relay, open, phone, storage, pairing } = await controlledMachine();
  const chat = await open([DONE]);

  await openOn(phone);
  await relay.stop();
  await phone.send(chat.id, says('Typed offline'));
  phone.close();

  const reloaded = await PhoneLink.open(storage, pairing);

  expect(reloaded.view).toMatchObject({ chats: [{ presence: 'unknown' }], unsent: [{ state: 'unsent' }] });
  reloaded.close();
  await relay.start();

  const back = await connectPhone(storage, pairing);

  await expect.poll(() => textsOn(back)).toEqual(['Typed offline', DONE.text]);
  expect(back.view.unsent).toEqual([]);
});

test('a message is taken once, though it comes again while it waits, and after a restart', async () => {
  const { machine, phone, storage, pairing } = await controlledMachine();
  const server = await modelServer([touches('made'), DONE, DONE]);
  const chat = await openChat(machine, server);
  const turn = chat.send('go');
  const request = await requestOn(phone);

  await phone.send(chat.id, says('Only once'));
  await expect.poll(() => phone.view.unsent).toMatchObject([{ state: 'waiting' }]);

  const [message] = phone.view.unsent;

  await phone.retry(message.id);
  await expect.poll(() => phone.view.unsent).toMatchObject([{ state: 'waiting' }]);
  await phone.answer(request, 'approve');
  await turn;
  await chat.client.close();

  const resumed = await openChat(machine, server, { resume: chat.id });

  await expect.poll(() => chatOn(phone).origin).not.toBe(request.origin);
  phone.close();
  // As if the phone had never heard what became of it.
  await storage.set(`unsent:${pairing.id}:${message.id}`, { ...message, state: 'unsent' });

  const again = await connectPhone(storage, pairing);

  await expect.poll(() => again.view.unsent).toEqual([]);
  await resumed.send('last');
  expect(server.requests).toHaveLength(3);
  expect(server.requests[2].raw.match(/Only once/g)).toHaveLength(1);
});

test('a message that waited when the turn was stopped starts nothing until it is sent again', async () => {
  const { open, phone } = await controlledMachine();
  const chat = await open([touches('made'), DONE]);

  void chat.send('go');
  await requestOn(phone);
  await phone.send(chat.id, says('Later'));
  await phone.stop(chatOn(phone));
  await expect
    .poll(() => phone.view.unsent)
    .toMatchObject([{ state: 'refused', reason: expect.stringContaining('stopped') }]);

  await phone.retry(phone.view.unsent[0].id);
  await expect.poll(() => textsOn(phone).slice(-2)).toEqual(['Later', DONE.text]);
});

test('a message over an hour old waits for a tap', async () => {
  const { open, phone, storage, pairing } = await controlledMachine();
  const chat = await open([DONE]);
  const old = { ...says('Old'), id: 'old', chatId: chat.id, at: Date.now() - 3_700_000, state: 'unsent' };

  phone.close();
  await storage.set(`unsent:${pairing.id}:old`, old);

  const back = await connectPhone(storage, pairing);

  await expect.poll(() => back.view.unsent).toMatchObject([{ state: 'old' }]);
  await back.retry('old');
  await expect.poll(() => textsOn(back)).toEqual(['Old', DONE.text]);
});

test('a chat that waits outlasts 31 that end', async () => {
  const { open, phone } = await controlledMachine();
  const chat = await open([touches('made')]);

  void chat.send('go');
  await requestOn(phone);

  for (let count = 0; count < 31; count += 1) {
    const chatId = (await chat.client.openChat()).status.id;

    await new Promise<void>((resolve) => phone.subscribe(() => chatOn(phone, chatId) && resolve()));
    await chat.client.request('chats.close', { chatId });
  }

  await expect
    .poll(() => phone.view.chats.map(({ presence }) => presence))
    .toEqual(['open', ...Array(30).fill('closed')]);
  expect(chatOn(phone, chat.id).turnId).toBeDefined();
});
