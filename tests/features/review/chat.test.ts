import { expect, test } from 'vitest';
import { readVerdict } from '../../../src/features/review/verdict.ts';
import { verdictMarkdown } from '../../../src/features/review/wording.ts';
import { plainText } from '../../../src/frontends/plain-text.ts';
import { MarkdownFormat } from '../../../src/frontends/tui/conversation/markdown.ts';
import { Theme } from '../../../src/frontends/tui/display/theme.ts';
import { sayInEnglish } from '../../../src/i18n/language.ts';
import { shell, write } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Script } from '../../support/model-server/index.ts';
import { criticAt, DONE, PASS, REVISE, shownTo, verdict } from './stage.ts';

const edit = (name: string, text = 'x') => [{ calls: [shell(`echo ${text} > ${name}`)] }, DONE];

async function open(script: Script, verdicts: Script, { machine = createMachine(), settings = {} } = {}) {
  const [agent, critic] = [await modelServer(script), await modelServer(verdicts)];

  machine.configure(settings);

  const chat = await openChat(machine, agent, {
    yolo: true,
    env: criticAt(critic),
  });

  return { ...chat, agent, critic };
}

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

test("a mode's thresholds come from the settings", async () => {
  const chat = await open([...edit('a'), DONE], [PASS], {
    settings: { autoReview: true, critic: { budgets: { agent: { minTotal: 95 } } } },
  });

  await chat.send('Go');

  expect(chat.agent.requests[2]?.messages.at(-1)?.text).toContain('The total score is 91, below 95.');
});

test("the critic's brackets are drawn as it wrote them, and make no link", () => {
  const summary = 'list[0] and [this](http://localhost/) are wrong';
  const markdown = verdictMarkdown(readVerdict(verdict({ summary }).text, {}), sayInEnglish);
  const drawn = new MarkdownFormat(new Theme({})).take([...markdown.split('\n'), ''], 100);

  expect(plainText(drawn.join('\n'))).toContain(summary);
});
