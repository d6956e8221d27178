import { expect, test } from 'vitest';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { connectPhone, showCode, startRelay } from '../../support/relay.ts';
import { pairedMachine } from './setup.ts';

const chatWith = async (relayUrl: string, { answer, ...options } = {}, machine = createMachine()) =>
  openChat(machine, await modelServer([]), {
    env: { REMOTE_API_URL: relayUrl },
    answer: (question) => (question.title === 'What may the phone do?' ? 'approve' : answer?.(question)),
    ...options,
  });

test("there is no default relay, none from a project's settings, and none over plain HTTP", async () => {
  const machine = createMachine({
    '.banana/settings.local.json': '{"remote":{"relayUrl":"http://127.0.0.1:1"}}',
  });

  await expect((await chatWith('', { trust: true }, machine)).command('/remotetooling')).rejects.toThrow(
    'No relay is set',
  );
  await expect((await chatWith('http://relay.invalid')).command('/remotetooling')).rejects.toThrow(
    'loopback only',
  );
});

test('a malformed, unknown, used or expired code gets its own message, as does a relay that is away', async () => {
  const relay = await startRelay();
  const chat = await chatWith(relay.url, { answer: () => false });
  const [declined, abandoned] = [await showCode(relay.url), await showCode(relay.url)];
  const pair = (code: string) => chat.command(`/remotetooling ${code}`);

  abandoned.leave();

  await expect(pair('AB-12')).rejects.toThrow('6 letters and digits');
  await expect(pair('000000')).rejects.toThrow('does not know that code');
  expect(await pair(declined.screen.code)).toEqual({ text: 'Pairing was cancelled.' });
  await expect(declined.paired).rejects.toThrow('Nothing was paired');
  await expect(pair(declined.screen.code)).rejects.toThrow('used already');
  await expect(pair(abandoned.screen.code)).rejects.toThrow('expired');

  await relay.stop();
  await expect(pair('ABCDEF')).rejects.toThrow(/cannot be reached.*ECONNREFUSED/);
});

test('dismissing the QR code cancels pairing', async () => {
  const chat = await chatWith((await startRelay()).url, {
    answer: ({ kind }) => (kind === 'text' ? '' : null),
  });

  expect(await chat.command('/remotetooling')).toEqual({ text: 'Pairing was cancelled.' });
  expect(chat.questions.at(-1)).toMatchObject({ details: expect.stringContaining('#pair=') });
});

test('a new pairing takes the place of the old one, whose phone is told', async () => {
  const relay = await startRelay();
  const { machine, phone } = await pairedMachine(relay.url);
  const chat = await chatWith(relay.url, { answer: () => true }, machine);
  const { screen, storage, paired } = await showCode(relay.url);

  await expect.poll(() => phone.view.machineOnline).toBe(true);
  expect(await chat.command(`/remotetooling ${screen.code}`)).toEqual({ text: 'Mobile App connected!' });

  const next = await connectPhone(storage, await paired);

  await expect.poll(() => phone.view.status).toBe('unpaired');
  await expect.poll(() => next.view.chats).toMatchObject([{ id: chat.id, presence: 'open' }]);
});

test('a remoteUuid that Banana Code saved asks for a new pairing, until disconnect removes it', async () => {
  const machine = createMachine();

  machine.configure({ remoteUuid: crypto.randomUUID() });

  const chat = await chatWith('', {}, machine);

  expect(chat.notices).toEqual([expect.stringContaining('pair again')]);
  await chat.command('/remotetooling disconnect');
  expect((await chatWith('', {}, machine)).notices).toEqual([]);
});
