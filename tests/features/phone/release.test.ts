import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listPairings } from '../../../src/remote/phone-storage.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine, temporaryDirectory, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { connectPhone, memoryStorage, requestOn, startRelay } from '../../support/relay.ts';
import { RELEASES } from '../../support/release-archive.ts';
import { chatOn, DONE, shownOn, touches } from './setup.ts';

/** Restores what the three sides stored, and has the phone approve a new command. */
async function approveWith(version: string) {
  const fixture = readFileSync(join(RELEASES, version, 'pairing.jsonl'), 'utf8');
  const sides = (url: string) =>
    fixture
      .replaceAll('{{relay}}', url)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).stored);
  const [machine, store, storage] = [createMachine(), temporaryDirectory(), memoryStorage()];

  writeFiles(store, sides('')[1]);

  const [computer, , stored] = sides((await startRelay(['--store', store])).url);

  writeFiles(machine.configDirectory, computer);
  await Promise.all(Object.entries(stored).map(([key, value]) => storage.set(key, value)));

  const phone = await connectPhone(storage, (await listPairings(storage))[0]);
  const history = shownOn(phone);
  const chat = await openChat(machine, await modelServer([touches('new'), DONE]));
  const turn = chat.send('go');

  await phone.answer(await requestOn(phone), 'approve');
  expect(await turn).toMatchObject({ outcome: 'done' });
  expect(machine.read('new')).toBe('');

  return {
    history,
    level: phone.view.level,
    plan: () => phone.setMode(chatOn(phone, chat.id), 'plan'),
    chat,
  };
}

const MADE = [{ display: { command: 'touch made' } }, { text: 'Made it.' }];

test('what the computer, the relay and the phone stored with 0.1.0 still works, as approve-only', async () => {
  const { history, level, plan } = await approveWith('0.1.0');

  expect({ history, level }).toMatchObject({ history: MADE, level: 'approve' });
  await expect(plan()).rejects.toThrow('approve-only');
});

test('what they stored with 0.2.0 keeps its full control', async () => {
  const { history, level, plan, chat } = await approveWith('0.2.0');

  expect({ history, level }).toMatchObject({ history: [{ text: 'go' }, ...MADE], level: 'full' });
  await plan();
  expect((await chat.client.status(chat.id)).mode).toBe('plan');
});
