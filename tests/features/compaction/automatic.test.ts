import { expect, test } from 'vitest';
import { read, resultsSent, write } from '../../support/calls.ts';
import { filler } from '../../support/filler.ts';
import type { Reply } from '../../support/model-server/index.ts';
import { isForSummary, prose, reading, SUMMARY, smallWindow, textIn, tokensOf } from './small-window.ts';

const REQUEST = 'Port the parser. Never touch vendor/.';
const talking = (step: number): Reply => ({ text: prose(`reply-${step}`, 1500) });

test('old tool output is blanked in batches, with no summary while that is enough', async () => {
  const { chat, compactions, summaryRequests, server, state } = await smallWindow({ reply: reading(30) });

  expect(await chat.send(REQUEST)).toEqual({ outcome: 'done', text: 'Done.' });
  expect(summaryRequests()).toEqual([]);
  expect(state.overflows).toBe(0);
  expect(Math.min(...compactions().map(({ blanks }) => blanks.length))).toBeGreaterThan(3);
  expect(resultsSent(server)[0]).toContain('search_history with id');
  expect(resultsSent(server).at(-1)).toContain('secret-29-x');
  expect(chat.notices.at(-1)).toMatch(
    /^Trimmed tool output, from [\d,]+ to about [\d,]+ tokens\. \/clean undo/,
  );
});

test('after three summaries in one turn, the request, steering, mode and latest step are there verbatim', async () => {
  const work = reading(45, 700);
  const setUp = await smallWindow({
    answer: () => 'later',
    reply(step) {
      if (step === 1) {
        void setUp.chat.client.steer(setUp.chat.id, 'Also keep the old API.');
      }

      return step === 0 ? { text: 'Hi.' } : work(step);
    },
  });
  const { chat, server, compactions, log } = setUp;

  await chat.send('hello');
  await chat.command('/plan');
  expect((await chat.send(REQUEST)).outcome).toBe('done');

  const mode = /Mode: .*/.exec(textIn(server.requests[1]))?.[0];
  const last = setUp.last();

  expect(compactions().filter(({ summary }) => summary).length).toBeGreaterThanOrEqual(3);
  expect(last?.system).toContain(mode);

  for (const kept of [REQUEST, 'Also keep the old API.', SUMMARY, prose('step-44', 700), 'secret-44-x']) {
    expect(textIn(last)).toContain(kept);
  }

  expect(textIn(last)).not.toContain('step-2 ');
  expect(log()).toContain('secret-2-x');
  expect(server.refusals).toEqual([]);
  expect(setUp.state.overflows).toBe(0);
  expect(log()).toContain('"purpose":"compaction"');
});

test('the summary is asked for what failed, with the failure before it, and the user can read it', async () => {
  const { chat, summaryRequests } = await smallWindow({
    reply: (step) => (step === 0 ? { calls: [read('missing.txt')] } : reading(16, 900)(step)),
  });

  await chat.send(REQUEST);

  const [request] = summaryRequests();

  expect(request?.system).toMatch(/## Goal.*## Done.*## Failed.*## Next.*## Files/s);
  expect(textIn(request)).toMatch(/"from":"failed result of read_file".*missing\.txt/);
  expect(await chat.command('/clean show')).toEqual({ markdown: SUMMARY });
  expect(chat.notices.join()).toContain('/clean show');
  expect(
    chat.events.flatMap((event) => (event.type === 'progress' ? [event.progress] : [])).at(-1),
  ).toBeNull();
});

test('a summary counts towards the cap, and no request follows it', async () => {
  const { chat, server, summaryRequests } = await smallWindow({
    reply: reading(30, 900),
    summary: () => ({ text: SUMMARY, usage: { input: 10, output: 10_000_000 } }),
    config: { maxCost: 20 },
  });

  expect(await chat.send(REQUEST)).toMatchObject({ failure: { code: 'budget' } });
  expect(summaryRequests()).toEqual([server.requests.at(-1)]);
});

test('after a switch to a smaller window, the history is summarised in pieces before anything is sent', async () => {
  let pieces = 0;
  const { chat, state, summaryRequests, last } = await smallWindow({
    reply: talking,
    summary: () => ({ text: `summary-${++pieces}` }),
    window: 200_000,
    isKnown: false,
    config: { models: { 'claude/claude-tiny': { contextWindow: 12_000 } } },
  });

  for (let turn = 0; turn < 20; turn += 1) {
    await chat.send(`turn-${turn}.`);
  }

  state.window = 12_000;
  await chat.command('/model claude-tiny');

  expect((await chat.send('go on')).outcome).toBe('done');
  expect(state.overflows).toBe(0);
  expect(pieces).toBeGreaterThan(3);
  expect(textIn(summaryRequests().at(-1))).toContain(`summary-${pieces - 1}`);
  expect(textIn(last())).toContain(`summary-${pieces}`);

  for (let turn = 0; turn < 18; turn += 1) {
    expect(summaryRequests().map(textIn).join()).toContain(`end of reply-${turn}"`);
    expect(textIn(last())).toContain(`turn-${turn}.`);
  }
});

test('a window that nobody gave is learned from the first overflow', async () => {
  const { chat, state } = await smallWindow({
    reply: reading(40, 500),
    isKnown: false,
    provider: 'llm-server',
    model: 'scripted',
  });

  expect((await chat.send(REQUEST)).outcome).toBe('done');
  expect(state.overflows).toBe(1);
  expect((await chat.client.status(chat.id)).context.window).toBe(16_000);
});

test("Ollama's window is the one that it is asked for", async () => {
  const { chat, state, last } = await smallWindow({
    reply: reading(25),
    isKnown: false,
    provider: 'ollama',
    model: 'scripted',
    server: { contextLength: 16_000 },
  });

  expect((await chat.send(REQUEST)).outcome).toBe('done');
  expect(state.overflows).toBe(0);
  expect(last()?.body.options).toEqual({ num_ctx: (await chat.client.status(chat.id)).context.window });
});

test('a provider that refuses whatever is sent is given up on', async () => {
  const refusal = { fail: { status: 400, message: 'context_length_exceeded' } };
  const { chat, server } = await smallWindow({
    reply: (step) => (step < 10 ? reading(10, 500)(step) : refusal),
    window: 100_000,
  });

  expect(await chat.send(REQUEST)).toMatchObject({ failure: { code: 'context_overflow' } });
  expect(server.requests.filter((request) => !isForSummary(request)).length).toBeLessThanOrEqual(13);
});

test.each([
  ['is empty', { text: ' ' }, 2],
  ['is refused', { text: 'No.', stop: 'refusal' }, 2],
  ['fails', { fail: { status: 400, message: 'no' } }, 1],
] as [string, Reply, number][])('when the summary %s, history is unchanged', async (_, summary, tries) => {
  const { chat, compactions, summaryRequests, last } = await smallWindow({
    reply: reading(30, 1200),
    summary: () => summary,
  });

  expect(await chat.send(REQUEST)).toMatchObject({ failure: { code: 'context_overflow' } });
  expect(compactions()).toEqual([]);
  // Once when the window was nearly full, and once when it overflowed.
  expect(summaryRequests()).toHaveLength(2 * tries);
  expect(chat.notices.join()).toContain('could not be compacted, and is unchanged');
  expect(textIn(last())).not.toContain('search_history');
});

test('a context that refills three times with nothing new stops the turn, and the chat goes on', async () => {
  const { chat, compactions } = await smallWindow({
    reply: (_, request) => (textIn(request).endsWith('stop') ? { text: 'OK.' } : { calls: [read('big')] }),
    files: { big: `${'word '.repeat(19)}\n`.repeat(500) },
  });

  expect(await chat.send(REQUEST)).toMatchObject({
    failure: { code: 'loop', message: expect.stringContaining('after 3 compactions') },
  });
  expect(compactions()).toHaveLength(3);
  expect((await chat.send('stop')).outcome).toBe('done');
});

test('a window of 8,192 holds a long task, with several steps to each summary', async () => {
  const { chat, state, summaryRequests, last } = await smallWindow({ reply: reading(50, 60), window: 8192 });

  expect((await chat.send(REQUEST)).outcome).toBe('done');
  expect(state.overflows).toBe(0);
  expect(summaryRequests().length).toBeLessThan(50 / 3);
  expect(textIn(last())).toContain(REQUEST);
});

test('a window that the prefix alone fills is explained, and no summary is paid for', async () => {
  const { chat, summaryRequests } = await smallWindow({ reply: talking, window: 1000 });

  expect(await chat.send(REQUEST)).toMatchObject({ failure: { code: 'context_overflow' } });
  expect(chat.notices.join()).toContain('too small to work in');
  expect(summaryRequests()).toEqual([]);
});

test('a paste larger than the window is never cut while it is new, and does not block the next message', async () => {
  const { chat, last } = await smallWindow({ reply: () => ({ text: 'OK.' }) });

  expect(await chat.send(prose('paste', 30_000))).toMatchObject({ failure: { code: 'context_overflow' } });
  expect((await chat.send('Just say OK.')).outcome).toBe('done');
  expect(textIn(last())).toMatch(/paste and .*characters left out.*end of paste.*Just say OK\.$/s);
});

test('a call too large to keep is summarised with its result', async () => {
  const { chat, server, last } = await smallWindow({
    reply: (step) => (step === 0 ? { calls: [write('huge', filler(80_000))] } : { text: 'Done.' }),
  });

  expect((await chat.send(REQUEST)).outcome).toBe('done');
  expect(last()?.messages.map(({ role }) => role)).toEqual(['user']);
  expect(server.refusals).toEqual([]);
});

test('with autoCompact off, nothing is compacted, even at an overflow', async () => {
  const { chat, compactions } = await smallWindow({ reply: reading(30), config: { autoCompact: false } });

  expect(await chat.send(REQUEST)).toMatchObject({ failure: { code: 'context_overflow' } });
  expect(compactions()).toEqual([]);
});

test('an interrupt during a summary ends the turn, and leaves the history alone', async () => {
  const { chat, compactions, summaryRequests } = await smallWindow({
    reply: reading(30, 1200),
    summary: () => ({ text: 'Half', stall: 'mid_stream' }),
  });
  const turn = chat.send(REQUEST);

  await expect.poll(() => summaryRequests().length, { timeout: 20_000 }).toBe(1);
  chat.client.interrupt(chat.id);

  expect(await turn).toEqual({ outcome: 'interrupted' });
  expect(compactions()).toEqual([]);
});

test('search_history is on offer from the first compaction, finds what went and reads it by id', async () => {
  const search = (args: object): Reply => ({ calls: [{ name: 'search_history', args }] });
  const { chat, server } = await smallWindow({
    reply(step, request) {
      const id = /^id (\S+),/.exec(request.messages.at(-1)?.text ?? '')?.[1];
      const searches = [{ query: 'SECRET-1-x word' }, { id }, { query: 'word' }, { id: 'nothing' }];
      const args = searches[step - 20];

      return args ? search(args) : reading(20, 700)(step);
    },
  });

  await chat.send(REQUEST);

  const asked = server.requests.filter((request) => !isForSummary(request));
  const [hit, whole, many, unknown] = asked.slice(-4).map(({ messages }) => messages.at(-1)?.text ?? '');

  expect(asked[0]?.toolNames).not.toContain('search_history');
  expect(hit).toMatch(/^id \S+, offset \d+, result of read_file:\n.*secret-1-x/s);
  expect(whole?.match(/word/g)).toHaveLength(19 * 35);
  expect(many).toContain('offset');
  expect(many?.length).toBeLessThan(10_000);
  expect(unknown).toContain('No message has the id');
});

test('the size on the status bar follows the conversation down, close to the next count', async () => {
  const { chat, server } = await smallWindow({ reply: reading(14, 700) });

  await chat.send(REQUEST);

  const sizes = chat.events.flatMap((event) => (event.type === 'status' ? event.status.context.tokens : []));
  const after = sizes.find((size, index) => size < (sizes[index - 1] ?? 0)) ?? 0;
  const next = server.requests.find(({ toolNames }) => toolNames.includes('search_history'));

  expect(Math.abs(after / (next ? tokensOf(next) : 1) - 1)).toBeLessThan(0.15);
});

test("the project's rules, a folder's too, are in every request after that folder is touched", async () => {
  const { chat, server, summaryRequests } = await smallWindow({
    reply: (step) => (step === 0 ? { calls: [read('lib/a.txt')] } : reading(30, 900)(step)),
    files: { 'BANANA.md': 'Indent with tabs.', 'lib/AGENTS.md': 'No classes here.', 'lib/a.txt': 'a' },
  });

  expect((await chat.send(REQUEST)).outcome).toBe('done');
  expect(summaryRequests().length).toBeGreaterThanOrEqual(3);

  for (const request of server.requests.filter((each) => !isForSummary(each)).slice(1)) {
    expect(request.system).toContain('Indent with tabs.');
    expect(textIn(request).match(/No classes here/g)).toHaveLength(1);
  }
});

test.each([
  "This model's maximum context length is 9000 tokens. However, you requested 9500 tokens",
  'request (9500 tokens) exceeds the available context size (9000 tokens), try increasing it',
  'Prompt contains 9500 tokens, too large for model with 9000 maximum context length',
  'The input token count (9500) exceeds the maximum number of tokens allowed (9000).',
  'Your request exceeded model token limit: 9000',
])('the window is read from "%s"', async (message) => {
  const { chat } = await smallWindow({ reply: () => ({ fail: { status: 400, message } }), isKnown: false });

  await chat.send(REQUEST);

  expect((await chat.client.status(chat.id)).context.window).toBe(9000);
});
