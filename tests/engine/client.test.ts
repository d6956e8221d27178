import { expect, test } from 'vitest';
import type { EngineEvent } from '../../src/protocol/events.ts';
import { shell } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

async function waitingForApproval() {
  const machine = createMachine();
  const server = await modelServer([{ calls: [shell('echo ran > out')] }, { text: 'Done.' }]);
  const chat = await openChat(machine, server);
  const turn = chat.send('go');

  await expect.poll(() => chat.questions.length).toBe(1);

  return { machine, chat, turn, questionId: chat.questions[0]?.id ?? '' };
}

test('a client that joins late gets the pending question, and only the first answer counts', async () => {
  const { machine, chat, turn, questionId } = await waitingForApproval();
  const late: EngineEvent[] = [];

  chat.client.subscribe((event) => late.push(event));

  const answers = [
    chat.client.answer(questionId, { decision: 'once' }),
    chat.client.answer(questionId, { decision: 'deny' }),
  ];

  expect(await Promise.all(answers)).toEqual([true, false]);
  await turn;
  expect(late.slice(0, 2)).toMatchObject([
    { question: { id: questionId } },
    { type: 'question_closed', questionId },
  ]);
  expect(machine.read('out')).toBe('ran\n');
});

test('an answer of the wrong kind approves nothing, and the question stays open', async () => {
  const { chat, questionId } = await waitingForApproval();

  await expect(chat.client.answer(questionId, true)).rejects.toThrow('not an answer');
  expect(await chat.client.answer(questionId, null)).toBe(true);
});

test('every client sees a question before it closes, even when one answers at once', async () => {
  const server = await modelServer([{ calls: [shell('touch a')] }, { text: 'Done.' }]);
  const chat = await openChat(createMachine(), server, { answer: () => ({ decision: 'once' }) });
  const types: string[] = [];

  chat.client.subscribe(({ type }) => types.push(type));
  await chat.send('go');

  expect(types.filter((type) => type.startsWith('question'))).toEqual(['question', 'question_closed']);
});

test('turns sent together run one after the other', async () => {
  const server = await modelServer([{ text: 'First.', delayMs: 5 }, { text: 'Second.' }]);
  const chat = await openChat(createMachine(), server);

  await Promise.all([chat.send('one'), chat.send('two')]);

  expect(server.requests[1]?.messages.map(({ text }) => text)).toEqual(['one', 'First.', 'two']);
});

test('/clear starts an empty chat with the same model and mode', async () => {
  const server = await modelServer(() => ({ text: 'Noted.' }));
  const chat = await openChat(createMachine(), server, { answer: () => 'later' });

  await chat.command('/MODE  Plan');
  await chat.send('one');

  const { opened } = await chat.command('/clear');

  await chat.client.send(opened?.status.id ?? '', 'two');

  expect(opened?.status).toMatchObject({ model: 'scripted', mode: 'plan' });
  expect(server.requests[1]?.messages.map(({ text }) => text)).toEqual(['two']);
});

test('/help lists every command, and an unknown command points to it', async () => {
  const chat = await openChat(createMachine(), await modelServer([]));
  const { text } = await chat.command('/help all');
  const names = (await chat.client.listCommands()).map(({ name }) => name).sort();
  const overview = (await chat.command('/help')).text?.split('\n').slice(0, -1) ?? [];

  expect(
    text
      ?.split('\n')
      .map((line) => line.split(' ')[0])
      .sort(),
  ).toEqual(names);
  expect(overview.flatMap((line) => line.split(/ +/).slice(1)).sort()).toEqual(names);
  expect((await chat.command('/help Access')).text).toMatch(/^\/permissions +List.*\n\/guard .*\n\/yolo .*$/);
  expect((await chat.command('/help undo')).text).toBe("/undo  Take back the latest turn's changes to files");
  await expect(chat.command('/help nope')).rejects.toThrow('no group or command nope');
  await expect(chat.command('/nope')).rejects.toThrow('/help');
  await expect(chat.command('/mode loud')).rejects.toThrow('agent, code, plan, ask');
});
