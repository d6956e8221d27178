/** Whose changes undo holds, and when a change may go without it, where that takes a person's answers. */
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import type { Answer, Question } from '../../../src/protocol/questions.ts';
import { patch, shell, write } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply } from '../../support/model-server/index.ts';
import { bash } from '../../workspace/checkpoints/project.ts';

const DONE = { text: 'Done.' };
const ONCE = { decision: 'once' } as const;

/** A function runs when a request has arrived, and the next reply answers it. */
function serverOf(steps: (Reply | (() => unknown))[]) {
  return modelServer(async () => {
    for (let step = steps.shift(); step; step = steps.shift()) {
      if (typeof step !== 'function') {
        return step;
      }

      await step();
    }

    return DONE;
  });
}

function receiptOf({ events }: Awaited<ReturnType<typeof openChat>>) {
  return events.flatMap((event) => (event.type === 'receipt' ? event.receipt : [])).at(-1);
}

test('what the user saves while each approval is open stays', async () => {
  const machine = createMachine({ f: 'one\ntwo\n', old: 'o' });
  const server = await serverOf([
    { calls: [shell('touch made'), patch('f', 'one', 'ONE'), shell('rm old')] },
  ]);
  const chat = await openChat(machine, server, {
    answer({ kind }) {
      if (kind === 'approve') {
        bash(machine, 'echo mine >> f');
      }

      return kind === 'approve' ? ONCE : true;
    },
  });

  await chat.send('go');
  await chat.command('/undo');

  expect(readdirSync(machine.project).sort()).toEqual(['f', 'old']);
  expect(machine.read('f')).toBe('one\ntwo\nmine\nmine\nmine\n');
});

test("a sub-agent's changes are the turn's, and the user's while it thinks are not", async () => {
  const machine = createMachine();
  const server = await serverOf([
    { calls: [{ name: 'delegate_task', args: { agentType: 'coder', task: 'Make it.' } }] },
    { calls: [shell('touch its')] },
    () => machine.write({ mine: 'm' }),
    { calls: [write('too', 't')] },
  ]);
  const chat = await openChat(machine, server, { yolo: true, answer: () => true });

  await chat.send('go');
  expect(receiptOf(chat)?.files).toMatchObject([{ path: 'its' }, { path: 'too' }]);

  await chat.command('/undo');
  expect(readdirSync(machine.project)).toEqual(['mine']);
});

test('two chats in one process each undo only their own, and /diff all leaves the other out', async () => {
  const machine = createMachine({ f: 'one\ntwo\nthree\n' });
  const options = { yolo: true, answer: () => true };
  const other = await openChat(machine, await serverOf([{ calls: [patch('f', 'two', 'TWO')] }]), options);
  const replies = [
    { calls: [patch('f', 'one', 'ONE')] },
    () => other.send('go'),
    DONE,
    { calls: [shell('echo four >> f')] },
  ];
  const chat = await openChat(machine, await serverOf(replies), options);

  await chat.send('first');
  await chat.send('second');
  expect((await chat.command('/diff all')).diff?.match(/^[+-]\w+$/gm)).toEqual(['-one', '+ONE', '+four']);

  await chat.command('/undo');
  await chat.command('/undo');
  expect(machine.read('f')).toBe('one\nTWO\nthree\n');
});

test.each([
  ['keep', ['late']],
  ['undo', []],
])(
  'what is written between calls while a background command runs is named, and "%s" is obeyed',
  async (choice, left) => {
    const machine = createMachine();
    const server = await serverOf([
      {
        calls: [shell('touch early; (until [ -e ~/go ]; do sleep 0.02; done; touch late) >/dev/null 2>&1 &')],
      },
      () => writeFiles(machine.home, { go: '' }),
      () => vi.waitUntil(() => existsSync(join(machine.project, 'late')), { timeout: 30_000 }),
    ]);
    const chat = await openChat(machine, server, {
      yolo: true,
      answer: ({ kind }) => (kind === 'select' ? choice : true),
    });

    await chat.send('go');
    expect(receiptOf(chat)).toMatchObject({
      files: [{ path: 'early' }],
      uncovered: [expect.stringMatching(/^late \(changed while a background command ran/)],
    });

    await chat.command('/undo');
    expect(readdirSync(machine.project)).toEqual(left);

    await chat.command('/redo');
    expect(readdirSync(machine.project).sort()).toEqual(['early', 'late']);
  },
);

test('without git a person is asked, a no stops the turn, and a yes holds for the chat', async () => {
  const machine = createMachine({ f: 'one\n' });
  const edit = { calls: [patch('f', 'one', 'two')] };
  const server = await serverOf([edit, edit, DONE, { calls: [patch('f', 'two', 'three')] }]);
  const answers = [false, true];
  const answer = ({ kind }: Question): Answer | undefined => (kind === 'confirm' ? answers.shift() : ONCE);
  const chat = await openChat(machine, server, { answer, env: { PATH: machine.home } });

  expect(await chat.send('one')).toMatchObject({
    failure: { message: expect.stringContaining('git is not installed') },
  });
  expect(machine.read('f')).toBe('one\n');

  await chat.send('two');
  await chat.send('three');
  expect(machine.read('f')).toBe('three\n');
  expect(receiptOf(chat)?.uncovered).toEqual([expect.stringContaining('no checkpoint')]);
});

test('a checkpoint that takes minutes shows its progress, and is whole before the command runs', async () => {
  const machine = createMachine(
    Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`d/${index}`, `${index}`])),
  );
  const chat = await openChat(machine, await serverOf([{ calls: [shell('rm d/0 d/9')] }]), {
    yolo: true,
    answer: () => true,
  });
  let now = Date.now();
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => (now += 200));

  await chat.send('go').finally(() => clock.mockRestore());
  expect(chat.notices).toContainEqual(
    expect.stringMatching(/^Taking a checkpoint for undo: \d+ of 60 files/),
  );

  await chat.command('/undo');
  expect([machine.read('d/0'), machine.read('d/9')]).toEqual(['0', '9']);
});

test('/rewind restores the mode in which that message was sent, for good', async () => {
  const machine = createMachine();
  const server = await serverOf([]);
  const picks = ['2', 'conversation', '2', 'conversation', '1', 'conversation'];
  const chat = await openChat(machine, server, {
    answer: (question) =>
      'title' in question && /^(Go back|Restore)/.test(question.title) ? picks.shift() : null,
  });
  const modeAfterRewind = async () => (await chat.command('/rewind')).opened?.status.mode;

  for (const mode of ['ask', 'plan', 'agent']) {
    await chat.command(`/${mode}`);
    await chat.send(mode);
  }

  expect(await modeAfterRewind()).toBe('plan');

  await chat.command('/security');
  await chat.send('again');
  await chat.command('/agent');
  expect([await modeAfterRewind(), await modeAfterRewind()]).toEqual(['security', 'ask']);

  await chat.client.close();
  expect((await openChat(machine, server, { resume: chat.id })).status.mode).toBe('ask');
});
