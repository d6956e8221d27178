import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PhoneLink } from '../../../src/remote/phone/link.ts';
import { deliverFarewells } from '../../../src/remote/phone/pairing.ts';
import { resultsSent, shell } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { requestOn, savePairingOn, startRelay } from '../../support/relay.ts';
import { controlledMachine, DONE, openOn, textsOn, touches } from './setup.ts';

const saved = ({ configDirectory }) =>
  ['config.json', 'credentials.json'].map((name) => readFileSync(join(configDirectory, name), 'utf8')).join();

const storedBy = ({ host }) => readdirSync(join(host.configDirectory, 'relay'));

test('unpairing on the phone erases the pairing on the computer and the relay', async () => {
  const { relay, open, phone, machine, pairing, storage } = await controlledMachine();
  const chat = await open([]);

  await openOn(phone);
  expect(await phone.unpair()).toBe(true);
  await expect.poll(() => chat.notices).toEqual(['The phone has ended the pairing.']);
  expect(saved(machine)).not.toContain(pairing.id);
  expect([await storage.keys(), storedBy(relay)]).toEqual([[], ['vapid.json']]);
  expect((await chat.command('/remotetooling disconnect')).text).toBe('No phone is paired.');
});

test('a disconnect while the relay and the phone are away is said plainly, and erases the phone later', async () => {
  const { relay, open, phone, machine, storage, pairing } = await controlledMachine();
  const chat = await open([DONE]);

  await chat.send('go');
  await expect.poll(() => textsOn(phone)).toHaveLength(2);
  phone.close();
  await relay.stop();
  expect((await chat.command('/remotetooling disconnect')).text).toContain('The relay cannot be reached');
  await chat.client.close();
  await relay.start();

  await open([]);
  await expect.poll(() => existsSync(join(machine.configDirectory, 'phone-farewells'))).toBe(false);
  await relay.stop();
  await relay.start();

  const back = await PhoneLink.open(storage, pairing);

  await expect.poll(() => back.view).toMatchObject({ status: 'unpaired', chats: [] });
  await expect.poll(async () => [await storage.keys(), storedBy(relay)]).toEqual([[], ['vapid.json']]);
});

test('an unpairing while the relay and the computer are away reaches the computer later', async () => {
  const { relay, open, phone, machine, storage, pairing } = await controlledMachine();

  await relay.stop();
  expect(await phone.unpair()).toBe(false);
  expect(JSON.stringify(await Promise.all((await storage.keys()).map(storage.get)))).not.toContain(
    pairing.secret,
  );
  await relay.start();
  expect(await deliverFarewells(storage, new AbortController().signal)).toBe(true);

  const chat = await open([]);

  await expect.poll(() => chat.notices).toEqual(['The phone has ended the pairing.']);
  expect(saved(machine)).not.toContain(pairing.id);
});

test('a disconnect that the relay never heard of holds for every other process too', async () => {
  const { machine, onMachine, open, phone, has } = await controlledMachine();
  const waiting = await open([touches('made'), DONE]);
  const away = await startRelay();
  const turn = waiting.send('go');
  const request = await requestOn(phone);

  // Only the process that disconnects finds the relay out of reach.
  await away.stop();
  savePairingOn(machine, { ...onMachine, relayUrl: away.url, level: 'full' });

  const other = await open([], { host: { env: machine.env, cwd: machine.project, home: machine.home } });

  await other.command('/remotetooling disconnect');
  await other.client.close();
  expect(await phone.answer(request, 'approve')).toBe(true);
  await expect.poll(() => phone.view.machineOnline).toBe(false);

  expect(await waiting.client.answer(request.id, { decision: 'deny' })).toBe(true);
  await turn;
  expect(has('made')).toBe(false);
});

test('a pairing that the relay has forgotten is reported, and its secret is hidden from the model', async () => {
  const { machine, pairing } = await controlledMachine();
  const { secret } = pairing;
  const server = await modelServer([
    { calls: [shell(`echo ${secret.slice(0, 9)}""${secret.slice(9)} end`)] },
    DONE,
  ]);

  savePairingOn(machine, { ...pairing, id: crypto.randomUUID() });

  const chat = await openChat(machine, server, { answer: () => ({ decision: 'once' }) });

  await chat.send('go');
  await expect
    .poll(() => chat.notices)
    .toContainEqual(expect.stringContaining('no longer knows this pairing'));
  expect(resultsSent(server).join()).toContain('hidden by Banana] end');
});
