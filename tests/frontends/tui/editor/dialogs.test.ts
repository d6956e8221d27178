import { expect, test } from 'vitest';
import { plainText } from '../../../../src/frontends/plain-text.ts';
import { Theme } from '../../../../src/frontends/tui/display/theme.ts';
import { Transcript } from '../../../../src/frontends/tui/display/transcript.ts';
import { openPrompt } from '../../../../src/frontends/tui/questions/prompts.ts';
import type { QuestionBody } from '../../../../src/protocol/questions.ts';
import { KEYS } from '../../../support/terminal.ts';
import { openChat, runs, TAKES_KEYS } from '../open-chat.ts';

function open(question: QuestionBody) {
  const printed: string[] = [];
  const answers: unknown[] = [];
  const transcript = new Transcript({ width: 60, print: (lines) => printed.push(...lines) }, new Theme({}));
  const { control } = openPrompt(
    { ...question, id: '1' },
    {
      transcript,
      screenHeight: 24,
      answer: (answer) => answers.push(answer),
      interrupt() {},
      replace() {},
      showForApproval: () => 0,
    },
  );

  return {
    answers,
    printed: () => plainText(printed.join('\n')),
    shown: () => plainText(control.render(60, true).join('\n')),
    press: (...keys: string[]) => keys.map((key) => control.handleInput(key)),
  };
}

test('a long list scrolls, and typing narrows it by label and hint', () => {
  const options = Array.from({ length: 5000 }, (_, index) => ({
    value: `id-${index}`,
    label: `Chat ${index}`,
    hint: index % 2 ? '한글' : 'other',
  }));
  const { shown, press, answers, printed } = open({
    kind: 'select',
    title: 'Pick',
    details: 'Read me.',
    options,
  });

  expect(printed()).toContain('Read me.');
  press(KEYS.up);
  expect(shown()).toContain('→ Chat 4999  한글\n  5000 of 5000');
  press(...'한글 432x', KEYS.enter);
  expect(shown()).toContain('Nothing matches');
  press(KEYS.backspace, KEYS.down, KEYS.enter);

  expect(answers).toEqual(['id-4323']);
});

test('Space ticks a checklist and Enter gives what is ticked', () => {
  const options = ['a', 'b', 'c'].map((value) => ({ value, label: value, checked: value !== 'b' }));
  const { shown, press, answers } = open({ kind: 'checklist', title: 'Tick', options });

  press(' ', KEYS.down, ' ');
  expect(shown()).toBe('  [ ] a\n→ [x] b\n  [x] c');
  press(KEYS.enter);

  expect(answers).toEqual([['b', 'c']]);
});

test('a secret is never drawn or printed', () => {
  const { shown, press, answers, printed } = open({ kind: 'text', title: 'Key', secret: true });

  press('\x1b[200~hunter2\n\x1b[201~');
  expect(shown()).toContain('•••••••');
  press(KEYS.enter);

  expect(answers).toEqual(['hunter2']);
  expect(shown() + printed()).not.toContain('hunter2');
});

test('a text field takes new lines in every encoding, with the real cursor on its caret', async () => {
  const { terminal, server } = await openChat([runs('touch made'), { text: 'Done.' }]);

  terminal.send('go');
  await terminal.waitFor(TAKES_KEYS);
  terminal.type('n');
  await terminal.waitFor('Enter to deny');
  terminal.type(`a${KEYS.ctrlJ}b\x1b[13;2uc\x1b[27;2;13~다른 길${KEYS.left}`);
  await expect.poll(terminal.cursor).toEqual({ line: '  다른 길', column: 7 });
  terminal.type(KEYS.enter);

  await terminal.waitFor('Done.');
  expect(server.requests[1]?.messages.at(-1)?.text).toContain('a\nb\nc\n다른 길');
});

test('an approval with no card of its own shows what it covers', async () => {
  const { terminal, server } = await openChat([{ text: 'Done.' }], { files: { '.env': 'SOME=value' } });

  terminal.send('look at @.env please');
  await terminal.waitFor(TAKES_KEYS);
  expect(terminal.screen()).toMatch(/Allow Read .env\?\n.*protected path/);
  terminal.type('y');

  await terminal.waitFor('Done.');
  expect(server.requests[0]?.raw).toContain('SOME=value');
});

test('a list opens on the value in force, so that Enter alone changes nothing', async () => {
  const { terminal } = await openChat([], { config: { style: 'formal', effort: 'medium' } });

  terminal.send('/style');
  await terminal.waitFor('→ Formal');
  terminal.type(KEYS.enter);
  await terminal.waitFor('Style: Formal.');
  terminal.send('/effort');
  await terminal.waitFor('→ medium');
});

test('the second row of an option cannot pass for another option', () => {
  const options = ['a', 'b'].map((value) => ({ value, label: value, hint: 'word '.repeat(14) }));
  const rows = open({ kind: 'select', title: 'Pick', options }).shown().split('\n');

  expect(rows.map((row) => row.slice(0, 8))).toEqual(['→ a  wor', '    word', '  b  wor', '    word']);
});
