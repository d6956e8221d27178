import { expect, test } from 'vitest';
import type { Answer } from '../../../src/protocol/questions.ts';
import { read } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply } from '../../support/model-server/index.ts';

const FENCE = '```';

async function setUp(script: Reply[], answer: () => Answer = () => null) {
  const machine = createMachine({ 'notes.md': `mine\n${FENCE}\`\n` });
  const chat = await openChat(machine, await modelServer(script), { answer });

  return { machine, chat };
}

test('an export holds prompts, replies and calls, and no fence in them spills into what follows', async () => {
  const cutShort = `Here:\n${FENCE}js\nlet a`;
  const { machine, chat } = await setUp([
    { calls: [read('notes.md')] },
    { text: cutShort },
    { text: 'Bye.' },
  ]);

  await chat.send(`Read <it>\n${FENCE}`);
  await chat.send('Thanks');
  await chat.command('/rename 노트 / *notes*');

  expect((await chat.command('/export')).text).toBe('Exported to 노트-notes.md.');
  expect((await chat.command('/export')).text).toBe('Exported to 노트-notes-2.md.');

  const text = machine.read('노트-notes.md');

  expect(text).toMatch(/^# 노트 \/ \\\*notes\\\*\n\n- Chat: /);
  expect(text).toContain(
    `## You\n\n> Read <it>\n> ${FENCE}\n\n## Banana\n\n<details>\n<summary>Read File notes.md`,
  );
  expect(text).toMatch(/\n`{5}\n.*mine.*[^`]`{4}\n`{5}\n\n<\/details>/s);
  expect(text).toContain(`${cutShort}\n${FENCE}\n\n## You\n\n> Thanks\n\n## Banana\n\nBye.\n`);
});

test('a file is replaced only after the user has seen how it begins, and agreed', async () => {
  const answers = [false, true];
  const { machine, chat } = await setUp([{ text: 'Hi.' }], () => answers.shift() ?? null);

  await chat.send('go');
  await chat.command('/export notes.md');

  expect(chat.questions).toMatchObject([{ kind: 'confirm', details: expect.stringContaining('\nmine\n') }]);
  expect(machine.read('notes.md')).toContain('mine');

  await chat.command('/export notes.md');

  expect(machine.read('notes.md')).toContain('Hi.');
});

test('the path may be quoted, a new folder or at home, and one that cannot be written says why', async () => {
  const { machine, chat } = await setUp([{ text: 'Hi.' }]);

  expect((await chat.command('/export')).text).toContain('nothing to export');

  await chat.send('go');
  await chat.command('/export "my logs/"');
  await chat.command('/export ~/a chat.md');

  expect(machine.read('my logs/go.md')).toBe(machine.read('../home/a chat.md'));
  await expect(chat.command('/export notes.md/inside.md')).rejects.toThrow(
    'Cannot export to notes.md/inside.md',
  );
});

test('/copy gives the last reply, an earlier one, or the last code block of either', async () => {
  const nested = `${FENCE}\nfirst\n${FENCE}\n1. Then:\n   ${FENCE}\`md\n   ${FENCE}\n     inner\n   ${FENCE}\`\nDone.`;
  const { chat } = await setUp([{ text: nested }, { text: 'Plain.' }]);

  expect(await chat.command('/copy')).toEqual({ text: 'There is no reply to copy yet.' });

  await chat.send('one');

  expect(await chat.command('/copy CODE')).toEqual({ copy: `${FENCE}\n  inner` });

  await chat.send('two');

  expect(await chat.command('/copy')).toEqual({ copy: 'Plain.' });
  expect(await chat.command('/copy 2')).toEqual({ copy: nested });
  expect(await chat.command('/copy 2 code')).toEqual({ copy: `${FENCE}\n  inner` });
  expect(await chat.command('/copy code')).toEqual({ text: 'That reply has no code block.' });
  expect(await chat.command('/copy 3')).toEqual({ text: 'The oldest reply is number 2.' });
  await expect(chat.command('/copy 0')).rejects.toThrow('Use /copy');
});
