import { readFileSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { textOf } from '../../../src/protocol/messages.ts';
import type { Answer } from '../../../src/protocol/questions.ts';
import { patch, read, resultsSent, write } from '../../support/calls.ts';
import type { Reply } from '../../support/model-server/index.ts';
import { isForSummary, prose, reading, SUMMARY, smallWindow, textIn } from './small-window.ts';

const talking = (step: number): Reply => ({ reasoning: 'Hm.', text: prose(`reply-${step}`, 1000) });

async function afterTurns(count: number, setting: Partial<Parameters<typeof smallWindow>[0]> = {}) {
  const setUp = await smallWindow({ reply: talking, ...setting });

  for (let turn = 1; turn <= count; turn += 1) {
    await setUp.chat.send(`turn-${turn}.`);
  }

  return setUp;
}

test('/clean needs more than two messages, and its beta', async () => {
  const short = await afterTurns(1);
  const off = await afterTurns(2, { config: { betaTools: [] } });

  await expect(short.chat.command('/clean')).rejects.toThrow('more than two messages');
  await expect(off.chat.command('/compact')).rejects.toThrow('clean_command');
  expect((await short.chat.command('/clean undo')).text).toContain('has not been compacted');
});

test('/clean passes on its focus and returns the summary; /clean undo keeps what came after', async () => {
  const { chat, last } = await afterTurns(3);

  expect((await chat.command('/clean the database schema')).markdown).toBe(SUMMARY);
  expect(textIn(last())).toContain('the database schema');
  expect((await chat.command('/context')).text).toMatch(/an estimate.*summarised/s);

  await chat.send('after');
  expect(textIn(last())).toMatch(/turn-1\..*Ship it.*after$/s);
  expect(textIn(last())).not.toContain('reply-0');

  await chat.command('/clean undo');
  await chat.send('again');
  expect(textIn(last())).toMatch(/^turn-1\..*reply-0.*after.*reply-3.*again$/s);
  expect(textIn(last())).not.toContain('Ship it');
});

test('a stopped /clean changes nothing', async () => {
  const { chat, compactions, summaryRequests } = await afterTurns(2, {
    summary: () => ({ stall: 'before_headers' }),
  });
  const result = chat.command('/clean');

  await expect.poll(() => summaryRequests().length, { timeout: 20_000 }).toBe(1);
  chat.client.interrupt(chat.id);

  expect((await result).text).toContain('unchanged');
  expect(compactions()).toEqual([]);
});

test('an automatic compaction that was undone does not come back until the window is full', async () => {
  const { chat, compactions, last, state } = await afterTurns(0, { window: 30_000 });

  do {
    await chat.send('more');
  } while (compactions().length === 0);

  expect((await chat.command('/clean undo')).text).toContain('only when the window of 30,000 is full');
  await chat.send('more');
  expect(textIn(last())).toContain('reply-0');

  for (let turn = 0; turn < 6; turn += 1) {
    expect((await chat.send('more')).outcome).toBe('done');
  }

  expect(compactions()).toHaveLength(2);
  expect(state.overflows).toBeLessThanOrEqual(1);
});

test('a resumed chat sends the same bytes as it would have sent anyway', async () => {
  const { chat, open, server, logPath } = await smallWindow({ reply: reading(20, 700) });

  await chat.send('work');

  const saved = readFileSync(logPath());

  await chat.send('next');
  await chat.client.close();
  writeFileSync(logPath(), saved);
  await (await open(true)).send('next');

  const [live, resumed] = server.requests.slice(-2);

  expect(textIn(live)).toContain(SUMMARY);
  expect(resumed?.raw).toBe(live?.raw);
});

test('/rewind and /undo reach turns that were compacted away', async () => {
  const picks: Answer[] = ['2', 'both'];
  const { chat, machine, last } = await afterTurns(5, {
    reply: (step) => (step === 1 ? { calls: [patch('f0', 'secret-0-x', 'changed')] } : talking(step)),
    answer: ({ kind }) => (kind === 'confirm' ? true : picks.shift()),
  });

  await chat.command('/clean');
  await chat.send('turn-6.');
  expect((await chat.command('/undo')).text).toContain('Undid "turn-2."');
  await chat.command('/redo');

  const { draft, opened } = await chat.command('/rewind');

  expect(chat.questions.find(({ kind }) => kind === 'select')).toMatchObject({
    options: [6, 5, 4, 3, 2, 1].map((turn) => ({
      label: `${turn}. turn-${turn}.`,
      hint: turn === 2 ? 'changed files' : undefined,
    })),
  });
  expect(draft).toBe('turn-2.');
  expect(opened?.messages.slice(0, 2).map(textOf)).toEqual(['turn-1.', prose('reply-0', 1000)]);
  expect(machine.read('f0')).toContain('secret-0-x');

  await chat.send('instead');
  expect(textIn(last())).toContain('reply-0');
  expect(textIn(last())).not.toMatch(/reply-[1-6]|turn-[3-6]|Ship it/);
});

test('a file that changed since a read that was compacted away is still not overwritten', async () => {
  const script = [{ calls: [read('f0')] }, talking(1), talking(2), { calls: [write('f0', 'mine')] }];
  const { chat, machine, server } = await afterTurns(2, { reply: (step) => script[step] ?? { text: 'Oh.' } });

  await chat.command('/clean');
  machine.write({ f0: "the user's" });
  await chat.send('write it');

  expect(machine.read('f0')).toBe("the user's");
  expect(resultsSent(server).at(-1)).toMatch(/changed/);
});

test('a lost cache is put down to the compaction', async () => {
  const cached = { input: 0, cacheWrite: 50_000 };
  const { chat } = await afterTurns(2, { window: 900_000, reply: () => ({ text: 'Hi.', usage: cached }) });

  await chat.command('/clean');
  await chat.send('next');

  expect(chat.notices.at(-1)).toContain('The cache was lost because the conversation was compacted.');
});

const anyAction = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({ steps: fc.nat(4), calls: fc.integer({ min: 1, max: 3 }), words: fc.nat(1500) }),
  },
  { weight: 3, arbitrary: fc.constantFrom('/clean', '/clean undo', 'resume') },
  { weight: 1, arbitrary: fc.record({ rewind: fc.nat(20) }) },
);

test.each([
  ['claude', undefined, undefined],
  ['openai', undefined, undefined],
  ['gemini', undefined, undefined],
  ['ollama', 'scripted', undefined],
  ['mistral', undefined, 'mistral'],
  ['deepseek', undefined, 'deepseek'],
  ['kimi', undefined, 'kimi'],
] as const)(
  'any order of turns, compactions, undos, rewinds and resumes gives requests that %s accepts',
  async (provider, model, dialect) => {
    const sequences = fc.sample(fc.array(anyAction, { minLength: 14, maxLength: 18 }), {
      seed: provider.charCodeAt(2),
      numRuns: 2,
    });

    for (const actions of sequences) {
      const replies: Reply[] = [];
      const picks: Answer[] = [];
      const prompts: string[] = [];
      const setUp = await smallWindow({
        provider,
        model,
        server: { dialect },
        reply: () => replies.shift() ?? { reasoning: 'So.', text: 'Done.' },
        answer: () => picks.shift(),
      });
      let { chat } = setUp;
      let reads = 0;

      for (const [index, action] of actions.entries()) {
        if (action === 'resume') {
          await chat.client.close();
          chat = await setUp.open(true);
        } else if (typeof action === 'string') {
          await chat.command(action).catch((error) => expect(error.message).toContain('too little'));
        } else if ('steps' in action) {
          for (let step = 0; step < action.steps; step += 1) {
            // The ids start over in every reply, as some servers' do.
            const calls = Array.from({ length: action.calls }, (_, at) => ({
              ...read(`f${reads++ % 60}`),
              id: `call0000${at}`,
            }));

            replies.push({ reasoning: 'Hm.', text: prose('step', action.words), calls });
          }

          prompts.push(`prompt-${index}.`);
          expect(await chat.send(`prompt-${index}.`)).toEqual({ outcome: 'done', text: 'Done.' });
          expect([...new Set(textIn(setUp.last()).match(/prompt-\d+\./g))]).toEqual(prompts);
        } else if (prompts.length > 0) {
          const kept = action.rewind % prompts.length;

          picks.push(String(kept + 1), 'conversation');
          expect((await chat.command('/rewind')).draft).toBe(prompts.splice(kept)[0]);
        }
      }

      for (const { messages } of setUp.server.requests.filter((request) => !isForSummary(request))) {
        const ids = messages.flatMap(({ calls = [] }) => calls.map(({ id }) => id));

        expect(messages.filter(({ role }) => role === 'tool')).toHaveLength(ids.length);
        expect(new Set(ids).size).toBe(ids.length);
      }

      expect(setUp.compactions().length).toBeGreaterThan(0);
      expect(setUp.server.refusals).toEqual([]);
    }
  },
  120_000,
);
