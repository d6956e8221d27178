import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startApi } from '../../support/api.ts';
import { patch, read, resultsSent, serverFlags, shell, write } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { filler } from '../../support/filler.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { connectPhone, memoryStorage, requestOn, startRelay } from '../../support/relay.ts';
import { startMeddler } from './meddler.ts';
import { DONE, pairedMachine, touches } from './setup.ts';

const paired = async (files = {}) => pairedMachine((await startRelay()).url, files);

test('the phone gets replies, commands and diffs, but no prompt, reasoning, output or whole file', async () => {
  const { open, phone } = await paired({ 'a.txt': 'old\n', 'b.txt': 'UNSHARED read\n' });
  const calls = [
    read('a.txt'),
    read('b.txt'),
    patch('a.txt', 'old', 'new'),
    write('c.txt', 'UNSHARED new\nfile\n'),
    shell('cat b.txt'),
  ];
  const chat = await open([{ reasoning: 'UNSHARED thought', calls }, DONE], {
    answer: () => ({ decision: 'once' }),
  });

  await chat.command('!echo UNSHARED typing');
  await chat.send('UNSHARED prompt @b.txt');

  await expect
    .poll(() => phone.view.entries)
    .toMatchObject([
      { action: { toolName: 'read_file', subject: 'a.txt' }, state: 'done' },
      { action: { subject: 'b.txt' } },
      { action: { diff: expect.stringContaining('-old\n+new') }, state: 'done' },
      { action: { subject: 'c.txt', details: 'A new file of 2 lines.' } },
      { action: { command: 'cat b.txt' } },
      { kind: 'reply', markdown: DONE.text },
    ]);
  expect(JSON.stringify(phone.view)).not.toContain('UNSHARED');
});

test('an approval counts once, and only for the very request that was shown', async () => {
  const { open, phone, has } = await paired();
  const chat = await open([touches('first'), touches('first'), touches('other'), DONE]);
  const turn = chat.send('go');
  const next = async (count: number) => {
    await expect.poll(() => chat.questions).toHaveLength(count);
    await expect.poll(() => phone.view.requests[0]?.id).toBe(chat.questions.at(-1)?.id);

    return requestOn(phone);
  };

  await phone.answer(await next(1), 'approve');
  await phone.answer(await next(2), 'approve');

  const request = await next(3);

  await phone.answer({ ...request, action: { ...request.action, command: 'ls' } }, 'approve');
  await phone.answer(request, 'deny');
  await phone.answer(request, 'approve');
  await turn;
  expect([has('first'), has('other')]).toEqual([true, false]);
});

test('a request too large to send whole can be denied from the phone, but not approved', async () => {
  const old = `${filler(150_000).replace(/.{99} /g, (line) => `${line.trimEnd()}\n`)}\n`;
  const { open, phone, machine } = await paired({ 'big.txt': old });
  const long = filler(280_000);
  const chat = await open([{ calls: [patch('big.txt', old, old.replaceAll(' ', '-'))] }, { text: long }]);
  const turn = chat.send('go');
  const request = await requestOn(phone);

  expect(request.action.partial).toBe(true);
  await phone.answer(request, 'approve');
  await phone.answer(request, 'deny');
  await turn;
  expect(machine.read('big.txt')).toBe(old);
  await expect
    .poll(
      () => phone.view.entries.map((entry) => ('markdown' in entry ? entry.markdown : '')).join('').length,
    )
    .toBe(long.length);
});

test("a sub-agent's request reaches the phone, and its answer to its parent does not", async () => {
  const { open, phone, has } = await paired();
  const delegate = { name: 'delegate_task', args: { task: 'Make it', agentType: 'coder' } };
  const chat = await open([{ calls: [delegate] }, touches('made'), { text: 'For the parent.' }, DONE], {
    answer: (question) => (question.kind === 'confirm' ? true : undefined),
  });

  const turn = chat.send('go');

  await phone.answer(await requestOn(phone), 'approve');
  await turn;
  expect(has('made')).toBe(true);
  await expect
    .poll(() => phone.view.entries)
    .toMatchObject([
      { state: 'done' },
      { agent: 'coder', outcome: 'approved', state: 'done' },
      { markdown: DONE.text },
    ]);
});

test('Stop ends the turn that the phone showed, and never a later one', async () => {
  const { open, phone, has } = await paired();
  const chat = await open([touches('first'), touches('second'), DONE]);
  const first = chat.send('go');

  await requestOn(phone);

  const [shown] = phone.view.chats;

  await phone.stop(shown);
  expect(await first).toEqual({ outcome: 'interrupted' });

  const second = chat.send('again');

  await expect.poll(() => phone.view.requests[0]?.action.command).toBe('touch second');
  await phone.stop(shown);
  await phone.answer(await requestOn(phone), 'approve');
  expect(await second).toMatchObject({ outcome: 'done' });
  expect([has('first'), has('second')]).toEqual([false, true]);
});

test('a phone that comes back catches up, sees the requests of two engines apart, and answers each', async () => {
  const { open, phone, storage, pairing, has } = await paired();

  phone.close();

  const one = await open([{ text: 'Earlier.' }, touches('one'), DONE]);
  const two = await open([touches('two'), DONE]);

  await one.send('go');

  const turns = Promise.all([one.send('go'), two.send('go')]);

  await expect.poll(() => one.questions.length + two.questions.length).toBe(2);

  const back = await connectPhone(storage, pairing);

  await expect.poll(() => back.view.requests).toHaveLength(2);
  expect(back.view.entries).toContainEqual(expect.objectContaining({ chatId: one.id, markdown: 'Earlier.' }));
  expect(back.view.missedAt).toBeUndefined();

  for (const request of back.view.requests) {
    await back.answer(request, request.chatId === two.id ? 'approve' : 'deny');
  }

  await turns;
  expect([has('one'), has('two')]).toEqual([false, true]);
});

test('a request that the queue has dropped is asked for again', async () => {
  const { open, phone, storage, pairing, has } = await paired();

  phone.close();

  const quiet = await open([touches('made'), DONE]);
  const turn = quiet.send('go');
  const watcher = await connectPhone(memoryStorage(), pairing);

  await requestOn(watcher);

  for (let round = 0; round < 8; round += 1) {
    await (await open([{ text: filler(225_000) }])).send('go');
  }

  await expect.poll(() => watcher.view.entries.filter(({ kind }) => kind === 'reply')).toHaveLength(8);

  const back = await connectPhone(storage, pairing);

  expect(back.view.missedAt).toBeDefined();
  await back.answer(await requestOn(back), 'approve');
  await turn;
  expect(has('made')).toBe(true);
});

test('API clients share one socket to the relay, and race the phone for a ticket', async () => {
  const relay = await startRelay();
  const meddler = await startMeddler(relay.url);
  const { machine, phone, has } = await pairedMachine(relay.url, {}, meddler.url);
  const model = await modelServer([touches('first'), DONE, touches('second'), DONE]);
  const api = await startApi(machine, serverFlags(model));
  const [one, two] = [await api.connect(), await api.connect()];

  one.send({ type: 'chat', text: 'go' });

  const { ticketId } = await one.until('permission_requested');

  await phone.answer(await requestOn(phone), 'approve');
  await one.until('done');
  expect(await one.request({ type: 'permission_response', ticketId, allowed: false })).toMatchObject({
    type: 'error',
  });

  two.send({ type: 'chat', text: 'go' });

  const second = await two.until('permission_requested');

  await expect.poll(() => phone.view.requests[0]?.id).toBe(second.ticketId);

  const request = await requestOn(phone);

  two.send({ type: 'permission_response', ticketId: second.ticketId, allowed: false });
  await expect.poll(() => phone.view.requests).toEqual([]);
  await phone.answer(request, 'approve');
  await two.until('done');

  expect([has('first'), has('second')]).toEqual([true, false]);
  expect(phone.view.chats.filter(({ open }) => open)).toHaveLength(2);
  expect(meddler.clients()).toHaveLength(1);
});

test('a disconnect while the relay is away holds for every other process too', async () => {
  const relay = await startRelay();
  const { open, phone, has } = await pairedMachine(relay.url);
  const waiting = await open([touches('made'), DONE]);
  const other = await open([]);
  const turn = waiting.send('go');
  const request = await requestOn(phone);

  await relay.stop();
  expect((await other.command('/remotetooling disconnect')).text).toContain('erased');
  await relay.start();
  await expect.poll(() => phone.answer(request, 'approve').catch(() => false), { interval: 200 }).toBe(true);
  await expect.poll(() => phone.view.machineOnline).toBe(false);

  expect(await waiting.client.answer(request.id, { decision: 'deny' })).toBe(true);
  await turn;
  expect(has('made')).toBe(false);
});

test('unpairing on the phone erases the pairing on the machine', async () => {
  const { open, phone, machine, pairing } = await paired();
  const chat = await open([]);
  const saved = (name: string) => readFileSync(join(machine.configDirectory, name), 'utf8');

  await expect.poll(() => phone.view.machineOnline).toBe(true);
  await phone.unpair();
  await expect.poll(() => chat.notices).toEqual(['The phone has ended the pairing.']);
  expect(saved('config.json') + saved('credentials.json')).not.toContain(pairing.id);
  expect((await chat.command('/remotetooling disconnect')).text).toBe('No phone is paired.');
});

test('a pairing that the relay has forgotten is reported, and its secret is hidden from the model', async () => {
  const { machine, phone, pairing } = await paired();

  await phone.unpair();

  const server = await modelServer([
    { calls: [shell(`echo ${pairing.secret.slice(0, 9)}""${pairing.secret.slice(9)} end`)] },
    DONE,
  ]);
  const chat = await openChat(machine, server, { answer: () => ({ decision: 'once' }) });

  await chat.send('go');
  await expect
    .poll(() => chat.notices)
    .toContainEqual(expect.stringContaining('no longer knows this pairing'));
  expect(resultsSent(server).join()).toContain('hidden by Banana] end');
});
