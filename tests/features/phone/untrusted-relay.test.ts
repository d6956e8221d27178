import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Cipher, createKeyShare, digestOf, randomIdentifier } from '../../../src/remote/crypto.ts';
import { claimCode, claimLink, offerLink } from '../../../src/remote/pairing.ts';
import { listPairings } from '../../../src/remote/phone-storage.ts';
import type { Envelope, Handshake, Publication } from '../../../src/remote/wire.ts';
import { patch, read } from '../../support/calls.ts';
import {
  connectPhone,
  pairPhone,
  requestOn,
  showCode,
  startPushService,
  startRelay,
} from '../../support/relay.ts';
import { startMeddler } from './meddler.ts';
import { DONE, pairedMachine, textsOn, touches } from './setup.ts';

const flipped = (text: string) => `${text.slice(0, 20)}${text[20] === 'A' ? 'B' : 'A'}${text.slice(21)}`;

test('a relay that alters, replays, reflects or forges answers gets nothing approved', async () => {
  const relay = await startRelay();
  const meddler = await startMeddler(relay.url, (event, value) => (event === 'sealed' ? undefined : value));
  const { open, phone, has, pairing } = await pairedMachine(relay.url, {}, meddler.url);
  const chat = await open([touches('first'), touches('second'), DONE]);
  const turn = chat.send('go');
  const held = async (count: number) => {
    await expect.poll(() => meddler.seen('sealed')).toHaveLength(count);

    return meddler.seen<Envelope>('sealed').at(-1) as Envelope;
  };

  await phone.answer(await requestOn(phone), 'approve');

  const earlier = await held(1);

  meddler.inject('sealed', earlier);
  await expect.poll(() => phone.view.requests[0]?.action.command).toBe('touch second');

  const request = await requestOn(phone);

  await phone.answer(request, 'approve');

  const genuine = await held(2);
  const header = { stream: randomIdentifier(), counter: 1, to: request.origin };
  const approval = {
    type: 'answer',
    requestId: request.id,
    decision: 'approve',
    digest: await digestOf(request),
  };
  const attempts = [
    earlier,
    { ...earlier, counter: 99 },
    { ...genuine, data: flipped(genuine.data) },
    { ...genuine, mac: flipped(genuine.mac) },
    { ...genuine, mac: undefined },
    { ...genuine, counter: 99 },
    { ...genuine, stream: header.stream },
    { ...header, ...approval },
    { ...header, data: Buffer.from(JSON.stringify(approval)).toString('base64url'), mac: genuine.mac },
    await new Cipher(randomIdentifier(), 'phone').seal(header, approval),
    await new Cipher(pairing.secret, 'machine').seal(header, approval),
    await new Cipher(pairing.secret, 'phone').seal({ ...header, to: 'another-process' }, approval),
    ...meddler.seen<Publication>('publish').map(({ envelope }) => envelope),
    null,
  ];

  for (const attempt of attempts) {
    meddler.inject('sealed', attempt);
  }

  // Messages are taken in order, so a denial that counts shows that none before it did.
  await phone.answer(request, 'deny');
  meddler.inject('sealed', await held(3));
  await turn;

  expect([has('first'), has('second')]).toEqual([true, false]);
});

test('an approval that the relay held back is void once a later message of that phone has come', async () => {
  const relay = await startRelay();
  const meddler = await startMeddler(relay.url, (event, value) => (event === 'sealed' ? undefined : value));
  const { open, phone, has } = await pairedMachine(relay.url, {}, meddler.url);
  const turn = (await open([touches('made'), DONE])).send('go');
  const request = await requestOn(phone);

  await phone.answer(request, 'approve');
  await phone.answer({ ...request, id: 'closed-long-ago' }, 'deny');
  await phone.answer(request, 'deny');
  await expect.poll(() => meddler.seen('sealed')).toHaveLength(3);

  for (const index of [1, 0, 2]) {
    meddler.inject('sealed', meddler.seen('sealed')[index]);
  }

  await turn;
  expect(has('made')).toBe(false);
});

test('the phone drops what is altered or replayed, even after it restarts', async () => {
  const relay = await startRelay();
  const meddler = await startMeddler(relay.url);
  const { open, phone, storage, pairing } = await pairedMachine(relay.url, {}, meddler.url);
  const chat = await open([{ text: 'One.' }, { text: 'Two.' }]);

  await chat.send('go');
  await expect.poll(() => textsOn(phone)).toEqual(['One.']);
  phone.close();

  const sent = meddler.seen<Publication>('publish').map(({ envelope }) => envelope);
  const repeater = await startMeddler(relay.url);
  const restarted = await connectPhone(storage, { ...pairing, relayUrl: repeater.url });
  const copies = [...sent, ...sent.map((envelope) => ({ ...envelope, counter: envelope.counter + 100 }))];

  for (const envelope of copies) {
    repeater.inject('sealed', envelope);
  }

  await chat.send('again');
  await expect.poll(() => textsOn(restarted)).toEqual(['One.', 'Two.']);
});

test('neither the traffic, the pushes nor the store of a relay holds any plaintext', async () => {
  const push = await startPushService();
  const relay = await startRelay(push.flags);
  const meddler = await startMeddler(relay.url);
  const { open, phone, pairing } = await pairedMachine(meddler.url, { 'walrus.txt': 'tusks\n' });
  const chat = await open([
    { calls: [read('walrus.txt'), patch('walrus.txt', 'tusks', 'whiskers')] },
    { text: 'Narwhal.' },
  ]);

  await phone.subscribeForPush(push.subscription);

  const turn = chat.send('go');

  await phone.answer(await requestOn(phone), 'approve');
  await turn;
  await expect.poll(() => JSON.stringify(phone.view)).toMatch(/walrus.*whiskers.*Narwhal/);
  await expect.poll(() => push.pushes).toHaveLength(3);

  const store = join(relay.host.configDirectory, 'relay');
  const files = readdirSync(store).map((name) => readFileSync(join(store, name), 'utf8'));
  const capture = JSON.stringify([meddler.traffic, push.pushes, files, relay.running().output]);
  const decoded = (capture.match(/[\w-]{24,}/g) ?? []).map((text) =>
    Buffer.from(text, 'base64url').toString('latin1'),
  );

  expect(meddler.traffic.map(({ event }) => event)).toEqual(
    expect.arrayContaining(['handshake', 'publish', 'queued', 'send']),
  );

  for (const word of [
    'walrus',
    'whiskers',
    'Narwhal',
    'approve',
    'Test phone',
    'Test machine',
    chat.id,
    pairing.secret,
  ]) {
    expect(capture + decoded.join()).not.toContain(word);
  }
});

test('a relay that pairs with each side itself shows them different check numbers', async () => {
  const relay = await startRelay();
  const phone = await showCode(relay.url);
  const impostor = await showCode(relay.url);
  let shown = '';

  await claimCode(relay.url, phone.screen.code, { name: 'Impostor', confirm: async () => true });

  const confirm = async (checkNumber: string) => {
    shown = checkNumber;

    return checkNumber === phone.screen.checkNumber;
  };

  await expect(claimCode(relay.url, impostor.screen.code, { name: 'Machine', confirm })).rejects.toThrow(
    'cancelled',
  );
  await expect(impostor.paired).rejects.toThrow('Nothing was paired');
  expect(shown).toBe(impostor.screen.checkNumber);
});

test('a key other than the one committed to ends pairing before any check number is shown', async () => {
  const relay = await startRelay();
  const { publicKey } = await createKeyShare();
  const meddler = await startMeddler(relay.url, (_, value) =>
    (value as Handshake)?.step === 'key' ? { step: 'key', value: publicKey } : value,
  );
  const { screen, paired } = await showCode(meddler.url);

  await expect(
    claimCode(relay.url, screen.code, { name: 'Machine', confirm: async () => true }),
  ).rejects.toThrow('left');
  await expect(paired).rejects.toThrow('did not reach the same key');
  expect(screen.checkNumber).toBe('');
});

test("a QR code's ticket is useless without the secret, which the relay never sees", async () => {
  const meddler = await startMeddler((await startRelay()).url);
  const links: string[] = [];
  const offered = offerLink(meddler.url, { name: 'Machine', onLink: (shown) => links.push(shown) }).catch(
    (error) => error,
  );

  await expect.poll(() => links).toHaveLength(1);

  const [link] = links;

  await expect(claimLink(link.slice(0, -22) + randomIdentifier(), { name: 'Relay' })).rejects.toThrow(
    'Nothing was paired',
  );
  expect(await offered).toMatchObject({ reason: 'mismatch' });
  expect(JSON.stringify(meddler.traffic)).not.toContain(link.slice(-22));
});

test('one phone follows two machines, and neither pairing can answer for the other', async () => {
  const relay = await startRelay();
  const { open, phone, storage, has } = await pairedMachine(relay.url);
  const other = await pairPhone(relay.url, storage);
  const turn = (await open([touches('made'), DONE])).send('go');
  const request = await requestOn(phone);

  expect(await other.phone.answer(request, 'approve')).toBe(false);
  await phone.answer(request, 'deny');
  await turn;
  expect(has('made')).toBe(false);
  expect(other.phone.view.chats).toEqual([]);
  expect(await listPairings(storage)).toHaveLength(2);
});
