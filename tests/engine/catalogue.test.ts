import { expect, test } from 'vitest';
import { listen } from '../providers/embedded/hub.ts';
import { read } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const usage = { input: 1_000_000, output: 0 };
const HI = () => ({ text: 'Hi.', usage });
const TABLE = JSON.stringify({
  anthropic: {
    models: {
      'claude-next': { cost: { input: 7, output: 21 }, limit: { context: 500_000, output: 0 } },
      'claude-opus-4-7': { cost: { input: 6, output: 30 } },
      'claude-sonnet-5-6': { cost: { input: 0, output: 0 } },
      'claude-haiku-5-5': { cost: { input: -1, output: 'free' } },
    },
  },
});

async function modelsDev(...answers: [number, string][]) {
  const site = { hits: 0, env: { BANANA_MODELS_URL: '' } };

  site.env.BANANA_MODELS_URL = await listen((_request, response) => {
    const [status, body] = answers[site.hits++] ?? [500, ''];

    response.writeHead(status).end(body);
  });

  return site;
}

test('a refresh adds and reprices models, passes over bad rows, and outlasts bad downloads', async () => {
  const bad: [number, string][] = [
    [503, TABLE],
    [200, TABLE.slice(0, 80)],
    [200, 'null'],
  ];
  const { env } = await modelsDev([200, TABLE], ...bad);
  const machine = createMachine();
  const list = ['models', '--provider', 'claude'];
  const { stdout } = await machine.run([...list, '--refresh'], { env });

  expect(stdout).toMatch(/claude-next +500k +\$7 +\$7 +\$21/);
  expect(stdout).toMatch(/claude-opus-4-7 +1M +\$6 .*low–max/);
  expect(stdout).toMatch(/claude-sonnet-5-6 +1M +\$2 /);
  expect(stdout).toMatch(/claude-haiku-5-5 +\S+ +\$0\.10 /);

  for (const _ of bad) {
    expect(await machine.run([...list, '--refresh'], { env })).toMatchObject({
      code: 3,
      stderr: expect.stringContaining('The prices in use are unchanged'),
    });
  }

  expect((await machine.run(list)).stdout).toMatch(/claude-next +500k +\$7/);
});

test.each([
  ['damaged', '{"date": "2999-01-01", "prov'],
  [
    'older than the release',
    '{"date": "2020-01-01", "providers": {"claude": {"claude-opus-4-7": {"price": {"input": 9, "output": 9}}}}}',
  ],
])('a saved table that is %s leaves the bundled prices in use', async (_, text) => {
  const machine = createMachine();
  const { paths } = JSON.parse((await machine.run(['config'])).stdout);

  writeFiles(paths.data, { 'models.json': text });

  expect((await machine.run(['models', '--provider', 'claude'])).stdout).toMatch(/claude-opus-4-7 +1M +\$5 /);
});

test('the chat offers a refresh once for an unpriced model, and fetches only when told to', async () => {
  const site = await modelsDev([200, TABLE]);
  const server = await modelServer(HI);
  const choice = { provider: 'claude', baseUrl: server.url, model: 'claude-next' };
  const chat = await openChat(createMachine(), server, { choice, env: site.env });

  await chat.send('one');
  await chat.send('two');

  expect(chat.notices).toEqual([expect.stringMatching(/claude-next has no known price.*\/model --refresh/)]);
  expect(site.hits).toBe(0);

  await chat.command('/model --refresh');
  await chat.send('three');

  expect((await chat.command('/context')).text).toContain('Cost: $7.0000 + unknown.');
});

test.each([
  ['claude', {}, 0],
  ['openrouter', {}, 1],
  ['acme', { keyVariable: 'ACME_KEY' }, 1],
])('under a cap, an unpriced model of %s ends the run and names the setting', async (provider, row, sent) => {
  const machine = createMachine();
  const server = await modelServer(HI);

  machine.configure({ provider, model: 'next', providers: { [provider]: { baseUrl: server.url, ...row } } });

  expect(
    await machine.run(['-p', 'go', '--max-cost', '0.5'], { env: { ACME_KEY: 'sk-acme' } }),
  ).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`models."${provider}/next".price`),
  });
  expect([...server.requests, ...server.titleRequests]).toHaveLength(sent);
});

test('under a cap, a gateway whose replies name their cost keeps working', async () => {
  const chunk = { choices: [{ delta: { content: 'Hi.' }, finish_reason: 'stop' }], usage: { cost: 0.3 } };
  const baseUrl = await listen((_request, response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  const machine = createMachine();

  machine.configure({ provider: 'openrouter', model: 'next', providers: { openrouter: { baseUrl } } });

  expect(await machine.run(['-p', 'go', '--max-cost', '0.5'])).toMatchObject({ code: 0, stdout: 'Hi.\n' });
});

test.each(['ollama', 'llm-server', 'mine'])(
  'under a cap, the local server %s keeps working',
  async (provider) => {
    const machine = createMachine({ 'a.txt': 'a' });
    const server = await modelServer([{ calls: [read('a.txt')], usage }, HI()]);

    machine.configure({ provider, model: 'm', providers: { [provider]: { baseUrl: server.url } } });

    expect(await machine.run(['-p', 'go', '--max-cost', '0.5'])).toMatchObject({ code: 0, stdout: 'Hi.\n' });
  },
);
