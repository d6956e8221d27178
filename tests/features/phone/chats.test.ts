import { expect, test } from 'vitest';
import { startApi } from '../../support/api.ts';
import { patch, read, serverFlags, shell, write } from '../../support/calls.ts';
import { filler } from '../../support/filler.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { connectPhone, memoryStorage, requestOn, startRelay } from '../../support/relay.ts';
import { startMeddler } from './meddler.ts';
import { chatOn, DONE, pairedMachine, shownOn, textsOn, touches } from './setup.ts';

const paired = async (files = {}) => pairedMachine((await startRelay()).url, files);

test('an approve-only phone gets replies, commands and diffs, but no prompt, reasoning or output', async () => {
  const { open, phone } = await paired({ 'a.txt': 'old\n', 'b.txt': 'UNSHARED read\n' });
  const calls = [
    read('a.txt'),
    patch('a.txt', 'old', 'new'),
    read('b.txt'),
    write('c.txt', 'new\nfile\n'),
    shell('cat b.txt'),
  ];
  const chat = await open([{ reasoning: 'UNSHARED thought', calls }, DONE], {
    answer: () => ({ decision: 'once' }),
  });

  await chat.command('!echo UNSHARED typing');
  await chat.send('UNSHARED prompt @b.txt');

  await expect
    .poll(() => shownOn(phone))
    .toMatchObject([
      { name: 'read_file', display: { subject: 'a.txt' }, isError: false },
      { display: { diff: expect.stringContaining('-old\n+new') } },
      { display: { subject: 'b.txt' } },
      { display: { subject: 'c.txt', diff: expect.stringContaining('+new\n+file') } },
      { display: { command: 'cat b.txt' } },
      { role: 'assistant', text: DONE.text },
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
  const old = `${filler(160_000).replace(/.{99} /g, (line) => `${line.trimEnd()}\n`)}\n`;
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
  await expect.poll(() => textsOn(phone).at(-1)?.length).toBe(long.length);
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
    .poll(() => shownOn(phone))
    .toMatchObject([
      { agent: 'coder', approval: { decision: 'allowed', by: 'phone' } },
      { name: 'delegate_task' },
      { text: DONE.text },
    ]);
});

test('Stop ends the turn that the phone showed, and never a later one', async () => {
  const { open, phone, has } = await paired();
  const chat = await open([touches('first'), touches('second'), DONE]);
  const first = chat.send('go');

  await requestOn(phone);

  const shown = chatOn(phone);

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
  expect(textsOn(back, one.id)).toEqual(['Earlier.']);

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

  await expect
    .poll(() => watcher.view.chats.filter(({ id }) => textsOn(watcher, id).length > 0))
    .toHaveLength(8);

  const back = await connectPhone(storage, pairing);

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
  expect(phone.view.chats.filter(({ presence }) => presence === 'open')).toHaveLength(2);
  expect(meddler.clients()).toHaveLength(1);
});
