/** One suite for `Client`, run against the engine itself and through a socket. */

import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createBanana } from '../../src/features/index.ts';
import { requestUntil } from '../../src/frontends/stopping.ts';
import { connectClient, serveClient } from '../../src/link/socket.ts';
import { type ChatState, NO_CHAT, reduceChat } from '../../src/protocol/chat-state.ts';
import { type Client, watchChat } from '../../src/protocol/client/client.ts';
import { BananaError } from '../../src/protocol/errors.ts';
import type { EngineEvent } from '../../src/protocol/events.ts';
import { type Message, textOf } from '../../src/protocol/messages.ts';
import { shell } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

type Script = Parameters<typeof modelServer>[0];

async function listen(engine: Client) {
  const server = createServer((socket) => serveClient(engine, socket)).listen(0, '127.0.0.1');

  onTestFinished(() => void server.close());
  await once(server, 'listening');

  return (): Socket => {
    const socket = connect((server.address() as AddressInfo).port, '127.0.0.1').setNoDelay();

    onTestFinished(() => void socket.destroy());

    return socket;
  };
}

async function openEngine(script: Script, interactive = true) {
  const machine = createMachine();
  const model = await modelServer(script);
  const engine = createBanana({
    host: { env: machine.env, cwd: machine.project, home: machine.home },
    interactive,
    choice: { baseUrl: model.url, model: 'scripted' },
  });

  onTestFinished(() => engine.close());

  return { machine, model, engine, dial: await listen(engine) };
}

async function watch(client: Client, chatId: string) {
  const view = {
    state: NO_CHAT,
    messages: [] as Message[],
    numbers: [] as number[],
    events: [] as EngineEvent[],
  };

  await watchChat(
    client,
    chatId,
    ({ state, messages, sequence }) =>
      Object.assign(view, { state, messages: [...messages], numbers: [sequence] }),
    (event, sequence) => {
      view.state = reduceChat(view.state, event);
      view.numbers.push(sequence);
      view.events.push(event);
      view.messages.push(...(event.type === 'message' ? [event.message] : []));
    },
  );

  return view;
}

/** No event carries the size of the conversation, and the program's notes are no events. */
function shown({ state, messages }: { state: ChatState; messages: Message[] }) {
  return {
    ...state,
    status: { ...state.status, context: undefined },
    messages: messages.filter((message) => message.role !== 'user' || !message.note),
  };
}

describe.each(['in process', 'through a socket'])('%s', (way) => {
  async function open(script: Script = [], interactive = true) {
    const opened = await openEngine(script, interactive);
    const attach = (): Client => (way === 'in process' ? opened.engine : connectClient(opened.dial()));
    const client = attach();

    await client.start();

    const chatId = (await client.openChat()).status.id;

    return { ...opened, attach, client, chatId, view: await watch(client, chatId) };
  }

  test('a turn comes as events that are numbered without a gap and survive JSON', async () => {
    const { client, chatId, view } = await open([{ text: 'Hello there.' }]);

    expect(await client.send(chatId, 'hi')).toEqual({ outcome: 'done', text: 'Hello there.' });
    expect(view.numbers).toEqual(view.numbers.map((_, index) => (view.numbers[0] ?? 0) + index));
    expect(view.messages.map(textOf)).toEqual(['hi', 'Hello there.']);
    expect(JSON.parse(JSON.stringify(view.events))).toEqual(view.events);
    expect(view.state).toMatchObject({ isInTurn: false, hasMessages: true, connection: 'connected' });
  });

  test('a second client joins in mid-turn, sees the same state and answers the pending question', async () => {
    const { machine, attach, client, chatId, view } = await open([
      { text: 'Writing it.', calls: [shell('echo ran > out')] },
      { text: 'Done.' },
    ]);
    const turn = client.send(chatId, 'go');

    await expect.poll(() => view.state.questions).toHaveLength(1);

    const second = attach();

    await second.start();
    expect((await second.openChat({ id: chatId })).status.id).toBe(chatId);

    const late = await watch(second, chatId);
    const questionId = late.state.questions[0]?.id ?? '';

    expect(late.state).toMatchObject({ isInTurn: true, calls: [{ display: { command: 'echo ran > out' } }] });
    expect(shown(late)).toEqual(shown(view));
    expect(await second.answer(questionId, { decision: 'once' })).toBe(true);
    expect(await client.answer(questionId, { decision: 'deny' })).toBe(false);
    expect(await turn).toEqual({ outcome: 'done', text: 'Done.' });
    expect(existsSync(join(machine.project, 'out'))).toBe(true);
    await expect.poll(() => shown(late)).toEqual(shown(view));
    expect(late.state).toMatchObject({ isInTurn: false, calls: [], questions: [] });
  });

  test('a client that joins while a reply streams gets each piece of it once', async () => {
    const text = Array.from({ length: 60 }, (_, index) => `word${index}`).join(' ');
    const { attach, client, chatId, view } = await open([{ text, delayMs: 20 }]);
    const turn = client.send(chatId, 'go');

    await expect.poll(() => view.state.reply.text, { interval: 5 }).not.toBe('');

    let before = '';
    let after = '';

    await watchChat(
      attach(),
      chatId,
      ({ state }) => {
        before = state.reply.text;
      },
      (event) => {
        after += event.type === 'text_delta' ? event.text : '';
      },
    );
    await turn;
    await expect.poll(() => before + after).toBe(text);
    expect([before, after]).not.toContain('');
  });

  test('resuming an open chat joins it, unless a copy is asked for', async () => {
    const { client, chatId } = await open([{ text: 'Hello.' }]);

    await client.send(chatId, 'hi');

    const joined = await client.openChat({ resume: chatId });
    const copy = await client.openChat({ id: chatId, copy: true });

    expect(joined.status.id).toBe(chatId);
    expect(joined.messages.map(textOf)).toContain('Hello.');
    expect(copy.status.id).not.toBe(chatId);
  });

  test('a failure keeps its class and its code', async () => {
    const { client, chatId } = await open();

    await expect(client.status('none')).rejects.toBeInstanceOf(BananaError);
    await expect(client.status('none')).rejects.toMatchObject({ code: 'closed' });
    await expect(client.runCommand(chatId, '/nothing')).rejects.toMatchObject({ code: 'not_found' });
    await expect(client.request('chats.toString' as 'chats.list')).rejects.toMatchObject({
      code: 'unsupported',
    });
  });

  test('a named request gives its result, and a cancelled one stops with its question', async () => {
    const { machine, client, chatId, view } = await open();
    const wanted = new AbortController();
    const fact = await client.request('memory.add', { fact: 'Likes tea.' });
    const call = { chatId, id: 'own', name: 'execute_command', args: { command: 'echo ran > out' } };
    const result = requestUntil(client, 'tools.call', call, wanted.signal);

    expect(await client.request('memory.list')).toEqual([fact]);
    await expect.poll(() => view.state.questions).toHaveLength(1);
    wanted.abort();
    expect(await result).toMatchObject({ isError: true });
    expect(view.state.questions).toEqual([]);
    expect(existsSync(join(machine.project, 'out'))).toBe(false);
  });

  test('the model can ask the user only while a person is attached', async () => {
    const { client, chatId } = await open([], false);
    const offered = async () => (await client.request('tools.list', { chatId })).map(({ name }) => name);

    expect(await offered()).not.toContain('ask_user');

    const leave = client.subscribe(() => {}, { interactive: true });

    expect(await offered()).toContain('ask_user');
    leave();
    expect(await offered()).not.toContain('ask_user');
  });
});

test('when a socket closes, its calls fail and the turn goes on for the others', async () => {
  const { engine, dial } = await openEngine([{ calls: [shell('echo ran > out')] }, { text: 'Done.' }]);
  const client = connectClient(dial());

  await client.start();

  const chatId = (await client.openChat()).status.id;
  const view = await watch(engine, chatId);
  const turn = client.send(chatId, 'go');

  await expect.poll(() => view.state.questions).toHaveLength(1);
  await client.close();
  await expect(turn).rejects.toMatchObject({ code: 'closed' });
  await expect(client.status(chatId)).rejects.toMatchObject({ code: 'closed' });
  await engine.answer(view.state.questions[0]?.id ?? '', { decision: 'once' });
  await expect.poll(() => view.messages.map(textOf)).toContain('Done.');
});

test('a line that is no frame closes only its socket, and a socket cannot close the engine', async () => {
  const { dial } = await openEngine([]);
  const [garbled, raw] = [dial(), dial()];

  garbled.resume().write('null\n');
  await once(garbled, 'close');
  raw.write('{"type":"call","id":1,"method":"close","args":{}}\n');
  expect(JSON.parse(String(await once(raw, 'data')))).toMatchObject({ failure: { code: 'unsupported' } });
  expect(await connectClient(dial()).start()).not.toBeNull();
});
