import { expect, test } from 'vitest';
import type { Answer } from '../../src/protocol/questions.ts';
import { resultsSent, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Reply } from '../support/model-server/index.ts';

const DONE = { text: 'Done.' };
const PLAN = { reasoning: 'Hm.', text: '1. Write a.txt' };

async function setUp(replies: Reply[], answers: Answer[], options = {}) {
  const machine = createMachine();
  const server = await modelServer(replies);
  const choice = { provider: 'claude', baseUrl: server.url };
  const chat = await openChat(machine, server, {
    yolo: true,
    choice,
    answer: () => answers.shift(),
    ...options,
  });
  const sent = () =>
    server.requests
      .at(-1)
      ?.messages.map(({ text }) => text)
      .join('\n') ?? '';

  return { machine, server, chat, sent };
}

test('an approved plan is carried out in the same turn, in agent mode', async () => {
  const { machine, chat, sent } = await setUp([PLAN, { calls: [write('a.txt', 'a')] }, DONE], ['approve'], {
    mode: 'plan',
  });

  expect(await chat.send('Add a file')).toEqual({ outcome: 'done', text: 'Done.' });
  expect(machine.read('a.txt')).toBe('a');
  expect(sent()).toMatch(/Mode: agent[\s\S]*approved the plan/);
  expect((await chat.client.status(chat.id)).mode).toBe('agent');
  expect(chat.questions).toHaveLength(1);
});

test('a revision goes back to the model, and the new plan is asked about again', async () => {
  const { chat, sent } = await setUp([PLAN, PLAN], ['revise', 'Call it b.txt', 'later'], { mode: 'plan' });

  await chat.send('Add a file');

  expect(sent()).toContain('Call it b.txt');
  expect(chat.questions.map(({ kind }) => kind)).toEqual(['select', 'text', 'select']);
  expect((await chat.client.status(chat.id)).mode).toBe('plan');
});

test.each([
  ['a trivial fix that was made', [{ calls: [write('a.txt', 'a')] }, DONE], {}],
  ['a scripted run', [PLAN], { interactive: false }],
])('plan mode asks about no plan after %s', async (_name, replies, options) => {
  const { chat } = await setUp(replies, [{ decision: 'once' }], { mode: 'plan', ...options });

  expect((await chat.send('Go')).outcome).toBe('done');
  expect(chat.questions.filter(({ kind }) => kind !== 'approve')).toEqual([]);
});

test.each([
  [false, ['1'], 'The user answered: SQLite'],
  [false, ['other', ' Redis '], 'The user answered: Redis'],
  [true, [['0', '1']], 'The user answered: Postgres; SQLite'],
  [false, [null], 'gave no answer'],
])('the model hears the answer to its question (several: %s, %j)', async (multiple, answers, heard) => {
  const call = {
    name: 'ask_user',
    args: { question: 'Which store?', options: ['Postgres', 'SQLite'], multiple },
  };
  const { chat, sent } = await setUp([{ calls: [call] }, DONE], [...answers]);

  await chat.send('Add storage');

  expect(chat.questions[0]).toMatchObject({ title: 'Which store?', kind: multiple ? 'checklist' : 'select' });
  expect(sent()).toContain(heard);
});

test('a scripted run is not offered the question tool', async () => {
  const { chat, server } = await setUp([DONE], [], { interactive: false });

  await chat.send('Go');

  expect(server.requests[0]?.toolNames).toContain('update_tasks');
  expect(server.requests[0]?.toolNames).not.toContain('ask_user');
});

test('the task list reaches the front end whole, with no approval', async () => {
  const tasks = [
    { text: 'Read', status: 'done' },
    { text: 'Fix', status: 'doing' },
  ];
  const { chat } = await setUp([{ calls: [{ name: 'update_tasks', args: { tasks } }] }, DONE], [], {
    yolo: false,
  });

  await chat.send('Go');

  expect(chat.events).toContainEqual(
    expect.objectContaining({
      message: expect.objectContaining({ display: { title: 'Tasks', subject: '1 of 2 done', tasks } }),
    }),
  );
});

test('a message typed during a turn reaches the next step, and one that comes too late is given back', async () => {
  const machine = createMachine();
  const steered: Promise<boolean>[] = [];
  const server = await modelServer(({ messages }) => {
    const isFirst = !messages.some(({ role }) => role === 'tool');

    steered.push(chat.client.steer(chat.id, isFirst ? 'Use tabs' : 'Too late'));

    return isFirst ? { calls: [write('a.txt', 'a')] } : DONE;
  });
  const chat = await openChat(machine, server, { yolo: true });

  await chat.send('Go');

  expect(await Promise.all(steered)).toEqual([true, false]);
  expect(server.requests[1]?.messages.map(({ role }) => role)).toEqual(['user', 'assistant', 'tool', 'user']);
  expect(server.requests[1]?.messages.at(-1)?.text).toBe('Use tabs');
  expect(await chat.client.steer(chat.id, 'No turn')).toBe(false);
});

test('security mode warns once on entry, and words after the command become the message', async () => {
  const { chat, server } = await setUp([DONE], []);

  expect(await chat.command('/security audit src')).toMatchObject({ send: 'audit src' });
  await chat.command('/mode');
  await chat.send('audit src');

  expect(chat.notices.filter((text) => text.includes('defensive use'))).toHaveLength(1);
  expect(server.requests[0]?.system).toContain('OWASP');
});

test.each([
  ['plan', true],
  ['ask', false],
])('%s mode, chosen during a turn, reaches the model at its next step', async (mode, offersWrites) => {
  const server = await modelServer(async ({ messages }) => {
    if (messages.length > 1) {
      return DONE;
    }

    await chat.command(`/mode ${mode}`);

    return { reasoning: 'Hm.', calls: [{ name: 'list_directory', args: { directoryPath: '.' } }] };
  });
  const choice = { provider: 'claude', baseUrl: server.url };
  const chat = await openChat(createMachine(), server, { choice, answer: () => null });

  expect(await chat.send('Go')).toMatchObject({ outcome: 'done' });
  expect(server.requests[1]?.messages.at(-1)?.text).toContain(`Mode: ${mode}.`);
  expect(server.requests[1]?.toolNames.includes('Write')).toBe(offersWrites);
});

test("accepting a plan's edits spares only their questions, and only until the turn ends", async () => {
  const machine = createMachine();
  const edits = ['a.txt', 'b.txt', '.env', '../out.txt', 'locked.txt'].map((path) => write(path, 'x'));
  const server = await modelServer([
    PLAN,
    { calls: [...edits, shell('touch ran')] },
    DONE,
    { calls: [write('later.txt', 'x')] },
    DONE,
  ]);

  machine.configure({ autoTitle: false, permissions: { deny: ['write:locked.txt'] } });

  const chat = await openChat(machine, server, {
    mode: 'plan',
    answer: ({ kind }) => (kind === 'select' ? 'accept-edits' : { decision: 'once' }),
  });

  await chat.send('Add files');
  expect(resultsSent(server)[4]).toContain('denies');
  await chat.send('One more');

  expect(chat.questions.flatMap((each) => (each.kind === 'approve' ? each.display.subject : []))).toEqual([
    '.env',
    expect.stringContaining('out.txt'),
    'touch ran',
    'later.txt',
  ]);
  expect(machine.read('b.txt')).toBe('x');
  expect(chat.notices.join()).toContain('until this turn ends');
});

test('a grant for edits that the user gave before the plan outlasts it', async () => {
  const [first, last] = ['a.txt', 'b.txt'].map((path) => ({ calls: [write(path, 'x')] }));
  const { machine, chat } = await setUp(
    [first, DONE, PLAN, DONE, last, DONE],
    [{ decision: 'session' }, 'accept-edits', { decision: 'deny' }],
    { yolo: false },
  );

  await chat.send('Go');
  await chat.command('/plan');
  await chat.send('Plan');
  await chat.send('More');

  expect(machine.read('b.txt')).toBe('x');
  expect(chat.questions).toHaveLength(2);
});

test('/goals has the model ask first, and then offers its plan with the edits accepted', async () => {
  const question = { name: 'ask_user', args: { question: 'Which name?', options: ['a.txt', 'b.txt'] } };
  const { machine, chat, server } = await setUp(
    [
      { text: 'Before I plan:\n1. Is it text?\n2. Is it short?' },
      { calls: [question] },
      { text: '1. Write a.txt\n2. Read it back\n\nShall I?' },
      { calls: [write('a.txt', 'a')] },
      DONE,
    ],
    ['0', 'accept-edits'],
    { yolo: false },
  );

  await chat.client.send(chat.id, (await chat.command('/goals add a file')).send);
  expect(server.requests[0]?.raw).toMatch(/add a file.*So ask first/s);
  expect(server.requests[0]?.system).toContain('Mode: plan');
  expect(chat.questions).toEqual([]);

  await chat.send('Yes to both');
  expect(chat.questions).toMatchObject([{ title: 'Which name?' }, { initial: 'accept-edits' }]);
  expect(machine.read('a.txt')).toBe('a');
});

test('/goals with no request asks for one, and changes nothing without it', async () => {
  const { chat } = await setUp([], [null]);

  expect(await chat.command('/goals')).toEqual({});
  expect((await chat.client.status(chat.id)).mode).toBe('agent');
});
