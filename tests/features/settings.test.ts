import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Answer, Question } from '../../src/protocol/questions.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

type Answerer = Answer | ((question: Question) => Answer);

async function setUp(answers: Answerer[], config = {}, files = {}) {
  const machine = createMachine(files);
  const server = await modelServer(() => ({ text: 'Done.' }));

  machine.configure({ mine: 1, ...config });

  const chat = await openChat(machine, server, {
    trust: true,
    answer(question) {
      const next = answers.shift();

      return typeof next === 'function' ? next(question) : next;
    },
  });

  return {
    server,
    chat,
    saved: () => JSON.parse(readFileSync(join(machine.configDirectory, 'config.json'), 'utf8')),
  };
}

const flip =
  (...ids: string[]) =>
  (question: Question) =>
    question.kind === 'checklist'
      ? question.options
          .filter(({ value, checked }) => checked !== ids.includes(value))
          .map(({ value }) => value)
      : null;

test('/settings saves only what changed, and it takes effect at once', async () => {
  const { chat, server, saved } = await setUp(['switches', flip('usePatchFile', 'showTokenCount')]);

  await chat.command('/settings');
  await chat.send('Go');

  expect(saved()).toEqual({ mine: 1, usePatchFile: false, showTokenCount: true });
  expect(server.requests[0]?.toolNames).not.toContain('patch_file');
  expect(chat.events).toContainEqual({
    type: 'preferences',
    preferences: expect.objectContaining({ showTokenCount: true }),
  });
});

test('a switch that costs money or downloads goes on only once its warning is accepted', async () => {
  const { chat, saved } = await setUp([flip('useUltraMemory', 'usePuppeteerFetch'), true, false]);

  await chat.command('/settings switches');

  expect(saved()).toEqual({
    mine: 1,
    useUltraMemory: true,
    ultraMemoryEnabledAt: expect.stringMatching(/^\d{4}-/),
  });
});

test('a setting that the project overrides is saved with a warning', async () => {
  const { chat } = await setUp([], {}, { '.banana/settings.local.json': '{"style": "formal"}' });

  expect((await chat.command('/style explanatory')).text).toBe('Style: Formal.');
  expect(chat.notices.join()).toContain('settings.local.json decides "style"');
});

test('/beta starts from the defaults, keeps ids of other releases, and warns before scraping', async () => {
  const fresh = await setUp([flip('duck_duck_go_scrape', 'delegate_task'), true]);
  const other = await setUp([flip('duck_duck_go')], { betaTools: ['future'] });

  await fresh.chat.command('/beta');
  await other.chat.command('/beta');

  expect(fresh.chat.questions[1]).toMatchObject({ details: expect.stringContaining('terms of use') });
  expect(fresh.saved().betaTools).toEqual(['duck_duck_go_scrape', 'mcp_support', 'clean_command']);
  expect(other.saved().betaTools).toEqual(['duck_duck_go', 'future']);
});

test('a change of style or language is appended, and the system prompt stays', async () => {
  const { chat, server } = await setUp([], { style: 'formal' });

  await chat.send('One');
  await chat.command('/style Normal');
  await chat.command('/settings language French');
  await chat.send('Two');

  const [first, second] = server.requests;

  expect(first?.system).toContain('formal, professional');
  expect(second?.system).toBe(first?.system);
  expect(JSON.stringify(second?.messages)).toMatch(/# Style\\nThis no longer applies.*Reply in French/);
  await expect(chat.command('/style loud')).rejects.toThrow('normal, explanatory, formal');
});

test('a dismissed menu changes nothing', async () => {
  const { chat, saved } = await setUp([null, null, null, null]);

  for (const line of ['/settings switches', '/beta', '/style', '/settings critic']) {
    await chat.command(line);
  }

  expect(saved()).toEqual({ mine: 1 });
});
