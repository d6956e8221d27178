import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findDirectories } from '../../../src/platform/environment.ts';
import { listOpenChats } from '../../../src/platform/open-chats.ts';
import { openChat } from '../../support/engine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { requestOn, savePairingOn, startRelay } from '../../support/relay.ts';
import { chatOn, controlledMachine, DONE, pairedMachine, says, textsOn, touches } from './setup.ts';

test('banana remote starts a chat that asks, only where the user has worked, and brings it back', async () => {
  const { machine, phone, onMachine } = await controlledMachine();
  const server = await modelServer([DONE, DONE, touches('made'), DONE, { text: 'Back.' }]);
  const host = { env: machine.env, cwd: machine.project, home: machine.home };
  const open = () => listOpenChats(findDirectories(host));

  onTestFinished(() => void open().map(({ pid }) => process.kill(pid, 'SIGKILL')));

  for (const folder of ['work/app', 'personal/app']) {
    const cwd = join(machine.home, folder);

    mkdirSync(cwd, { recursive: true });

    const chat = await openChat(machine, server, { host: { ...host, cwd } });

    await chat.send('go');
    await chat.client.close();
  }

  savePairingOn(machine, { ...onMachine, level: 'full' }, { yolo: true });

  const env = { BANANA_MAIN_ENDPOINT: server.url, BANANA_MAIN_MODEL: 'scripted' };
  const remote = machine.start(['remote'], { env });

  await expect.poll(() => phone.view.canStart).toBe(true);
  expect(await phone.folders()).toEqual(['~/personal/app', '~/work/app']);

  for (const folder of [machine.project, '~', '~/work/app/..']) {
    await expect(phone.start(folder)).rejects.toThrow('only in a folder');
  }

  const id = await phone.start('~/work/app');

  await phone.start('~/work/app', id);
  await phone.send(id, says('Make it'));

  const request = await requestOn(phone);

  expect([request.chatName, open().length]).toEqual(['Make it · ~/work/app', 1]);
  await phone.answer(request, 'approve');
  await expect
    .poll(() => chatOn(phone, id).entries.at(-1))
    .toMatchObject({ event: { type: 'turn_end' }, isNews: true });

  await machine.run(['stop', id]);
  await expect.poll(() => chatOn(phone, id).presence).toBe('closed');
  await phone.send(id, says('Again'));
  await phone.start('~/work/app', id);
  await expect
    .poll(() => textsOn(phone, id))
    .toEqual(['Make it', expect.any(String), DONE.text, 'Again', 'Back.']);

  // The new process knows nothing of the first turn's receipt and approval.
  const { entries } = chatOn(phone, id);
  const [receipt, ...others] = entries.filter(({ checkpoint }) => checkpoint);

  expect(entries.flatMap(({ approval }) => approval ?? [])).toEqual([{ decision: 'allowed', by: 'phone' }]);
  expect([entries[entries.indexOf(receipt) + 1].event.type, others]).toEqual(['turn_end', []]);
  expect((await phone.diff(chatOn(phone, id), receipt.checkpoint)).diff).toContain('made');

  remote.child.kill('SIGINT');
  expect(await remote.finished).toMatchObject({ code: 0, stderr: '' });
  await expect.poll(() => phone.view.canStart).toBe(false);
  expect(open()).toHaveLength(1);
});

test('banana remote needs full control', async () => {
  const { machine } = await pairedMachine((await startRelay()).url);
  const { code, stderr } = await machine.run(['remote']);

  expect([code === 0, stderr]).toEqual([false, expect.stringContaining('full control')]);
});
