import { expect, test } from 'vitest';
import { plainText } from '../../../src/frontends/plain-text.ts';
import { MarkdownFormat } from '../../../src/frontends/tui/conversation/markdown.ts';
import { Theme } from '../../../src/frontends/tui/display/theme.ts';
import { shell, write } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Script } from '../../support/model-server/index.ts';
import { committed, criticAt, DONE, PASS, REVISE, shownTo, verdict } from './stage.ts';

const edit = (name: string, text = 'x') => [{ calls: [shell(`echo ${text} > ${name}`)] }, DONE];

async function open(
  script: Script,
  verdicts: Script,
  { machine = createMachine(), settings = {}, agrees = true, workspace = '.' } = {},
) {
  const [agent, critic] = [await modelServer(script), await modelServer(verdicts)];

  machine.configure(settings);

  const chat = await openChat(machine, agent, {
    yolo: true,
    workspace,
    env: criticAt(critic),
    answer: () => agrees,
  });
  const pathsShown = (index: number) =>
    shownTo(critic, index).files.map(({ path }: { path: string }) => path);

  return { ...chat, agent, critic, pathsShown };
}

test("/review takes the last turn's changes, else the chat's", async () => {
  const chat = await open([...edit('a'), ...edit('b'), DONE], [PASS, PASS]);

  await chat.send('Make a');
  await chat.send('Make b');

  expect((await chat.command('/review the names')).markdown).toMatch(
    /last turn[\s\S]*passes the changes, with 91/,
  );

  await chat.send('Thanks');
  await chat.command('/review');

  expect([chat.pathsShown(0), chat.pathsShown(1)]).toEqual([['b'], ['a', 'b']]);
  expect(shownTo(chat.critic)).toMatchObject({ focus: 'the names', task: expect.stringMatching(/^Make b/) });
  expect(chat.questions).toEqual([]);
});

test('/review in a fresh chat takes the uncommitted changes of the workspace alone', async () => {
  const machine = committed({ 'part/a': 'a', other: 'o' }, '.');
  const chat = await open([], [PASS], { machine, workspace: 'part' });

  expect(await chat.command('/review')).toEqual({ text: 'There are no changes to review.' });

  machine.write({ 'part/a': 'b', 'part/new': 'n', other: 'p' });
  await chat.command('/review');

  expect(chat.pathsShown(0)).toEqual(['part/a', 'part/new']);
});

test.each([true, false])('/review sends the directives only if the user agrees (%s)', async (agrees) => {
  const chat = await open(edit('a'), [REVISE], { agrees });

  await chat.send('Go');

  const { markdown, send } = await chat.command('/review');

  // The whole verdict is read before the answer, and not again after it.
  expect(chat.questions).toMatchObject([
    { details: expect.stringMatching(/Of 25 each.*- Use <=\n- Test it/s) },
  ]);
  expect(markdown).toBeUndefined();
  expect(send).toEqual(agrees ? { text: expect.stringContaining('Use <='), literal: true } : undefined);
});

test("a mode's thresholds come from the settings", async () => {
  const chat = await open(edit('a'), [PASS], {
    settings: { critic: { budgets: { agent: { minTotal: 95 } } } },
  });

  await chat.send('Go');

  await chat.command('/review');

  expect(chat.questions).toMatchObject([
    { details: expect.stringContaining('The total score is 91, below 95.') },
  ]);
});

test("autoReview has the model revise within the turn, and shows the critic that turn's checks", async () => {
  const machine = createMachine({ Makefile: 'test:\n\t@echo all green\n' });
  const script = [{ calls: [shell('make test'), write('a', 'one')] }, DONE, ...edit('a', 'two'), DONE];
  const chat = await open(script, [REVISE, PASS], { machine, settings: { autoReview: true } });

  expect(await chat.send('Go')).toMatchObject({ outcome: 'done' });
  expect(chat.agent.requests[2]?.messages.at(-1)?.text).toContain('Use <=');
  expect(shownTo(chat.critic)).toMatchObject({
    checks: [{ command: 'make test', exit_code: 0, stale: true }],
    test_output: expect.stringContaining('all green'),
  });
  expect(shownTo(chat.critic, 1).patch).toContain('+two');

  await chat.send('Only talk');

  expect(chat.critic.requests).toHaveLength(2);
});

test.each([
  [
    'the rounds are spent',
    [...edit('a', '1'), ...edit('a', '2'), ...edit('a', '3')],
    [REVISE, REVISE, REVISE],
    'last round',
  ],
  ['the model changes nothing', [...edit('a'), DONE], [REVISE], 'Off by one'],
  ['the critic fails', edit('a'), [{ fail: { status: 400 } }], 'not reviewed'],
  ['the reply is no verdict', edit('a'), [verdict({ scores: null })], 'could not be read'],
])('autoReview lets the turn end when %s', async (_name, script, verdicts, notice) => {
  const chat = await open(script, verdicts, { settings: { autoReview: true } });

  expect(await chat.send('Go')).toMatchObject({ outcome: 'done' });
  expect(chat.critic.requests).toHaveLength(verdicts.length);
  expect(chat.notices.at(-1)).toContain(notice);
});

test("the critic's brackets are drawn as it wrote them, and make no link", async () => {
  const summary = 'list[0] and [this](http://localhost/) are wrong';
  const { send, command } = await open(edit('a.txt'), [verdict({ summary })], { agrees: false });

  await send('Change it');

  const { markdown = '' } = await command('/review');
  const drawn = new MarkdownFormat(new Theme({})).take([...markdown.split('\n'), ''], 100);

  expect(plainText(drawn.join('\n'))).toContain(summary);
});
