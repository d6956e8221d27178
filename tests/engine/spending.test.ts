import { afterEach, expect, test, vi } from 'vitest';
import { parseLines, read, shell } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Reply, Script } from '../support/model-server/index.ts';

/** A dollar on Sonnet 5.5, and five cents on Haiku 5.5's long-context rate for each 100,000. */
const A_DOLLAR = { input: 500_000, output: 0 };
const WRITTEN = { input: 0, output: 0, cacheWrite: 100_000 };

afterEach(() => vi.useRealTimers());

async function claude(script: Script, config: object = {}) {
  const machine = createMachine({ 'a.txt': 'a' });
  const server = await modelServer(script);

  machine.configure({ provider: 'claude', providers: { claude: { baseUrl: server.url } }, ...config });

  return { machine, server, open: (options = {}) => openChat(machine, server, { choice: {}, ...options }) };
}

test('at the cap no new request is made, run exits 2, and a resume is still over it', async () => {
  const { machine, server } = await claude(() => ({ calls: [read('a.txt')], usage: A_DOLLAR }));
  const first = await machine.run(['run', '--prompt', 'go', '--max-cost', '1.5']);

  expect(first.code).toBe(2);
  expect(parseLines(first.stdout).at(-1).data).toMatchObject({
    reason: 'budget',
    error: expect.stringContaining('$2.0000'),
  });
  expect(server.requests).toHaveLength(2);
  expect((await machine.run(['-p', 'more', '--resume', '--max-cost', '2'])).code).toBe(2);
  expect(server.requests).toHaveLength(2);

  await machine.run(['-p', 'more', '--resume', '--max-cost', '$3']);

  expect(server.requests).toHaveLength(3);
});

test("Guard's and the router's requests use the small model, and count towards the cap and the receipt", async () => {
  const script: Reply[] = [
    { text: '{"model": "claude-sonnet-5-5"}', usage: A_DOLLAR },
    { calls: [shell('touch b')], usage: A_DOLLAR },
    { text: '{"safe": true, "reason": "Routine."}', usage: A_DOLLAR },
  ];
  const { server, open } = await claude(script, { model: 'auto', useBananaGuard: true, maxCost: 1.4 });
  const chat = await open();

  expect(await chat.send('go')).toMatchObject({ failure: { code: 'budget' } });
  expect(server.requests.map(({ body }) => body.model)).toEqual([
    'claude-haiku-5-5',
    'claude-sonnet-5-5',
    'claude-haiku-5-5',
  ]);
  expect(chat.events).toContainEqual(
    expect.objectContaining({ receipt: expect.objectContaining({ cost: 1.5 }) }),
  );
});

test('a local model with no price shows as unknown, and the user is told once that the cap cannot hold', async () => {
  const server = await modelServer(() => ({ text: 'Hi.' }));
  const chat = await openChat(createMachine(), server, { maxCost: 1 });

  await chat.send('one');
  await chat.send('two');

  expect(chat.notices).toEqual([expect.stringMatching(/cost of scripted is unknown.*cannot be enforced/)]);
  expect((await chat.command('/context')).text).toContain('Cost: unknown.');
});

test("the user's own price and window override the catalogue, and /context shows them", async () => {
  const models = {
    'claude/claude-next': { contextWindow: 400_000, price: { input: 10, output: 10, cacheRead: 1 } },
  };
  const usage = { input: 0, cacheRead: 100_000, output: 0 };
  const chat = await (await claude([{ text: 'Hi.', usage }], { model: 'claude-next', models })).open();

  await chat.send('one');

  expect((await chat.command('/context')).text?.split('\n')).toEqual([
    'Messages: 2.',
    "Tokens: 100,000 (the provider's last count), 25% of the window of 400,000.",
    expect.stringMatching(/^Estimated shares: system \d+%, chat 0%, tools \d+%\.$/),
    'Cost: $0.1000. The cache saved $0.9000.',
  ]);
});

test.each([
  ['/ask', 'the list of tools changed', '$0.2400'],
  ['/effort low', 'the effort changed', '$0.2400'],
  ['/model claude-opus-5-5', 'the model changed from claude-sonnet-5-5 to claude-opus-5-5', '$0.4800'],
  ['/help', '12 minutes passed since the last request', '$0.2400'],
])('a cache lost after %s is reported with its cause and cost', async (command, cause, cost) => {
  const chat = await (await claude(() => ({ text: 'Hi.', usage: WRITTEN }))).open();

  await chat.send('one');
  await chat.command(command);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 12 * 60_000 });
  await chat.send('two');

  expect(chat.notices).toEqual([
    `The cache was lost because ${cause}. 100,000 tokens were read again, which cost ${cost} extra.`,
  ]);
});

test('a reply that broke off is billed by the count of its prompt that came first', async () => {
  const chat = await (
    await claude([
      { text: 'Half a reply', cut: 'before_finish', usage: A_DOLLAR },
      { text: 'Hi.', usage: A_DOLLAR },
    ])
  ).open();

  await chat.send('one');

  expect((await chat.command('/context')).text).toContain('Cost: $2.0000 (estimated).');
});

test('a cache that holds is not remarked on', async () => {
  const script = [
    { text: 'Hi.', usage: WRITTEN },
    { text: 'Hi.', usage: { cacheRead: 100_000, cacheWrite: 200_000 } },
  ];
  const chat = await (await claude(script)).open();

  await chat.send('one');
  await chat.send('two');

  expect(chat.notices).toEqual([]);
});

test('banana usage sums by day, model and project, and counts a forked chat once', async () => {
  const { machine, open } = await claude(() => ({ text: 'Hi.', usage: A_DOLLAR }));

  vi.useFakeTimers({ toFake: ['Date'], now: new Date('2030-01-02T12:00:00Z') });

  const first = await open();

  await first.send('one');
  vi.setSystemTime(new Date('2030-01-03T12:00:00Z'));
  await (await open({ resume: first.id, workspace: machine.home, choice: { model: 'claude-next' } })).send(
    'two',
  );

  const env = { TZ: 'UTC' };

  expect(JSON.parse((await machine.run(['usage', '--json'], { env })).stdout)).toMatchObject({
    total: { requests: 2, cost: 1, unpriced: 1 },
    day: { '2030-01-02': { requests: 1, cost: 1 }, '2030-01-03': { unpriced: 1 } },
    model: {
      'claude/claude-sonnet-5-5': { usage: { input: 500_000 } },
      'claude/claude-next': { requests: 1 },
    },
    project: { [machine.project]: { cost: 1 }, [machine.home]: { unpriced: 1 } },
  });
  expect((await machine.run(['usage'], { env })).stdout).toMatch(
    /2030-01-03 +1 +500,000 .* unknown\n.*Cost: \$1\.0000 \+ unknown\./s,
  );
});
