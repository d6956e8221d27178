import { expect, test } from 'vitest';
import { read, resultsSent, shell, write } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { connectPhone, memoryStorage, requestOn } from '../../support/relay.ts';
import {
  chatOn,
  choose,
  controlledMachine,
  DONE,
  openOn,
  questionOn,
  says,
  shownOn,
  textsOn,
  touches,
} from './setup.ts';

const PHOTO = { mimeType: 'image/jpeg', base64: 'QUJD'.repeat(100_000) } as const;

test('the phone starts a turn, sees it stream, and steers it with a photo', async () => {
  const { machine, phone } = await controlledMachine();
  const waits = shell('echo started; until [ -e go ]; do sleep 0.05; done');
  const server = await modelServer([{ calls: [waits] }, { text: 'Half a reply and ', stall: 'mid_stream' }]);
  const chat = await openChat(machine, server, { yolo: true });

  await phone.send(chat.id, says('Begin'));
  await expect.poll(() => chatOn(phone)?.state.calls).toMatchObject([{ output: 'started\n' }]);
  await phone.send(chat.id, { text: 'Like this', photos: [PHOTO] });
  await expect.poll(() => phone.view.unsent).toMatchObject([{ text: 'Like this', state: 'waiting' }]);
  machine.write({ go: '' });

  await expect.poll(() => chatOn(phone).state.reply.text).toBe('Half a reply and ');
  expect(server.requests[1].raw).toContain(PHOTO.base64);
  expect(phone.view.unsent).toEqual([]);
  expect(shownOn(phone)).toMatchObject([
    { role: 'user', text: 'Begin' },
    { role: 'tool', text: expect.stringContaining('started') },
    { text: 'Like this', steering: true, content: [{ type: 'text' }, { type: 'image', base64: '' }] },
  ]);
});

test('a phone that connects in mid-reply gets the text so far, and the jobs', async () => {
  const { open, phone, storage, pairing } = await controlledMachine();
  const job = { name: 'execute_command_in_terminal', args: { command: 'echo up; sleep 60' } };
  const chat = await open([{ calls: [job] }, { text: 'Half a reply and ', stall: 'mid_stream' }], {
    yolo: true,
  });

  phone.close();

  const watcher = await connectPhone(memoryStorage(), pairing);

  void chat.send('go');
  await expect.poll(() => chatOn(watcher)?.state.reply.text).toBe('Half a reply and ');

  const back = await connectPhone(storage, pairing);

  await expect
    .poll(() => chatOn(back).state)
    .toMatchObject({ reply: { text: 'Half a reply and ' }, jobs: [{ state: 'running' }] });
});

test('the phone answers each kind of question, and the terminal says so', async () => {
  const { machine, phone } = await controlledMachine();
  const asks = (multiple: boolean) => ({
    calls: [{ name: 'ask_user', args: { question: 'Which?', options: ['Red', 'Blue'], multiple } }],
  });
  const server = await modelServer([asks(false), asks(true), DONE]);
  const chat = await openChat(machine, server);
  const turn = chat.send('go');

  await choose(phone, 'select', '1');
  await choose(phone, 'checklist', ['0', (await questionOn(phone, 'checklist')).options.at(-1).value]);
  await choose(phone, 'text', 'Green');
  await turn;

  expect(resultsSent(server)).toEqual(['The user answered: Blue', 'The user answered: Red; Green']);
  expect(chat.notices).toEqual(Array(3).fill('Answered on the phone: Which?'));
});

test('a denial carries its reason, and is told apart from a call that was allowed and failed', async () => {
  const { machine, phone } = await controlledMachine();
  const server = await modelServer([
    touches('one'),
    touches('two'),
    { calls: [shell('touch three; exit 3')] },
    DONE,
  ]);
  const chat = await openChat(machine, server, {
    answer: ({ display }) =>
      ({ 'touch two': { decision: 'deny' }, 'touch three; exit 3': { decision: 'once' } })[display.command],
  });
  const turn = chat.send('go');

  await phone.answer(await requestOn(phone), 'deny', 'Use another name');
  await turn;

  expect(resultsSent(server)[0]).toContain('Use another name');
  expect(chat.notices).toEqual(['Denied on the phone: Execute Command touch one']);
  await expect
    .poll(() => shownOn(phone).flatMap(({ approval }) => approval ?? []))
    .toEqual([
      { decision: 'denied', by: 'phone' },
      { decision: 'denied', by: 'computer' },
      { decision: 'allowed', by: 'computer' },
    ]);
});

test('the phone plans, approves, reads the diff of each receipt, and undoes', async () => {
  const { open, phone, has } = await controlledMachine();
  const writes = (name: string) => ({ calls: [write(name, `${name} text\n`)] });
  const chat = await open([{ text: '1. Write a.' }, writes('a'), DONE, writes('b'), DONE]);
  const receipts = () => chatOn(phone).entries.filter(({ checkpoint }) => checkpoint);

  expect(await phone.setMode(await openOn(phone), 'plan')).toContain('Mode: plan');
  await phone.send(chat.id, says('Plan it'));
  await choose(phone, 'select', 'accept-edits');
  await expect.poll(receipts).toHaveLength(1);
  await phone.send(chat.id, says('Now b'));
  await phone.answer(await requestOn(phone), 'approve');
  await expect.poll(receipts).toHaveLength(2);

  const diffs = await Promise.all(receipts().map(({ checkpoint }) => phone.diff(chatOn(phone), checkpoint)));

  expect(diffs.map(({ diff }) => diff.match(/^\+\w.*/gm))).toEqual([['+a text'], ['+b text']]);

  const undone = phone.undo(chatOn(phone));

  await choose(phone, 'confirm', true);
  await undone;
  expect([has('a'), has('b'), chatOn(phone).state.status.mode]).toEqual([true, false, 'agent']);
});

test('a resumed chat shows its end with times, pages back to its start, and follows a rewind', async () => {
  const { machine, phone, pairing } = await controlledMachine({ 'a.txt': 'a\n' });
  const server = await modelServer(({ messages }) => ({ text: `Reply to ${messages.at(-1)?.text}` }));
  const first = await openChat(machine, server);
  const prompts = Array.from({ length: 60 }, (_, index) => `${index}`);

  phone.close();

  for (const prompt of prompts) {
    await first.send(prompt);
  }

  await first.client.close();

  const chat = await openChat(machine, server, {
    resume: first.id,
    answer: ({ options }) => options[1]?.value ?? options[0].value,
  });
  const storage = memoryStorage();
  const fresh = await connectPhone(storage, pairing);
  const endings = (link: typeof fresh) =>
    chatOn(link).entries.filter(({ event }) => event.type === 'turn_end');
  const all = prompts.flatMap((prompt) => [prompt, `Reply to ${prompt}`]);

  await openOn(fresh);

  while (chatOn(fresh).hasEarlier) {
    await fresh.loadEarlier(chatOn(fresh));
  }

  expect(textsOn(fresh)).toEqual(all);
  expect(chatOn(fresh).entries.every(({ at }) => at)).toBe(true);

  await chat.command('/rewind');
  await chat.send('other');
  await expect.poll(() => textsOn(fresh)).toEqual([...all.slice(0, -4), 'other', 'Reply to other']);

  // A phone that misses a rewind keeps nothing of the turn that was taken back.
  await expect.poll(() => chatOn(fresh).turnId).toBeUndefined();
  fresh.close();
  await chat.send('one more');
  await chat.command('/rewind');
  await chat.send('at last');

  const back = await connectPhone(storage, pairing);

  await expect.poll(() => textsOn(back).slice(-3)).toEqual([all.at(-5), 'at last', 'Reply to at last']);
  await expect.poll(() => endings(back)).toHaveLength(endings(fresh).length);
});

test("a chat's 540 reads erase no other chat's history", async () => {
  const names = Array.from({ length: 540 }, (_, index) => `${index}.txt`);
  const { open, phone } = await controlledMachine(Object.fromEntries(names.map((name) => [name, name])));
  const replies = Array.from({ length: 27 }, (_, index) => ({
    calls: names.slice(index * 20, index * 20 + 20).map(read),
  }));
  const quiet = await open([DONE]);

  await quiet.send('go');

  const busy = await open([...replies, DONE]);

  await busy.send('go');
  await expect.poll(() => textsOn(phone, busy.id).at(-1)).toBe(DONE.text);
  expect(textsOn(phone, quiet.id)).toEqual(['go', DONE.text]);

  while (chatOn(phone, busy.id).hasEarlier) {
    await phone.loadEarlier(chatOn(phone, busy.id));
  }

  expect(textsOn(phone, busy.id)).toHaveLength(542);
});
