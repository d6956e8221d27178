import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadWithoutAsking } from '../../../src/engine/configuration/configuration.ts';
import { criticModel } from '../../../src/engine/helper-models.ts';
import { write } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { BANYA, committed, DONE, PASS, run } from './stage.ts';

const EDIT = [{ calls: [write('f', 'x')] }, DONE];

test("as banana, --critic asks the run's own model", async () => {
  const { marked, agent } = await run([...EDIT, PASS], undefined, { flags: ['--critic'] });

  expect(marked('critic')).toMatchObject([{ ok: true }]);
  expect(agent.requests[2]).toMatchObject({ body: { model: 'scripted' }, toolNames: [] });
});

test('as banya, the critic is on and is Gemini Flash, asked for JSON', async () => {
  const gemini = await modelServer([PASS], { apiKey: 'shared-key' });
  const env = { BANYA_SUBAGENT_ENDPOINT: `${gemini.url}/v1beta`, BANYA_SUBAGENT_API_KEY: 'shared-key' };
  const { marked } = await run(EDIT, undefined, { program: BANYA, env });

  expect(marked('critic')).toMatchObject([{ ok: true }]);
  expect(gemini.requests[0]?.body).toMatchObject({
    model: expect.stringMatching(/^gemini-.*-flash$/),
    generationConfig: { responseMimeType: 'application/json', maxOutputTokens: 32_768 },
  });
  expect(gemini.requests[0]?.body.generationConfig).not.toHaveProperty('temperature');
});

test('with no key for the critic, the review is skipped and the run succeeds', async () => {
  const { code, marked } = await run(EDIT, undefined, { program: BANYA });

  expect(code).toBe(0);
  expect(marked('critic_skip')).toMatchObject([{ reason: expect.stringContaining('BANANA_CRITIC_API_KEY') }]);
});

async function runWithProgram(printed: object) {
  const machine = committed();
  const program = join(machine.project, 'fake claude');

  machine.write({
    'repo/a.txt': 'b\n',
    '../home/result': JSON.stringify(printed),
    'fake claude': '#!/bin/sh\ncd\nprintf "%s\\n" "$@" > args\ncat > input\ncat result\n',
  });
  machine.configure({ models: { 'llm-server/scripted': { price: { input: 0, output: 0 } } } });
  chmodSync(program, 0o755);

  return run([DONE], undefined, {
    machine,
    env: { BANYA_CRITIC_PROVIDER: 'claude-code', BANYA_CRITIC_CLAUDE_BIN: program },
  });
}

test('claude-code is one capped call with no tools, at the cost that it reports', async () => {
  const { marked, machine } = await runWithProgram({ result: PASS.text, total_cost_usd: 0.25 });

  expect(marked('critic')).toMatchObject([{ ok: true }]);
  expect(marked('receipt')).toMatchObject([{ cost: 0.25 }]);
  expect(machine.read('../home/args')).toMatch(
    /^-p\n--output-format\njson\n--max-budget-usd\n0.50\n--tools=\n[\s\S]*--model=sonnet\n/,
  );
  expect(JSON.parse(machine.read('../home/input')).patch).toContain('+b');
});

test('a call of claude-code that fails is an error, and is still paid for', async () => {
  const { marked } = await runWithProgram({
    is_error: true,
    subtype: 'error_max_budget_usd',
    total_cost_usd: 0.5,
  });

  expect(marked('critic_error')).toMatchObject([{ error: expect.stringContaining('$0.50') }]);
  expect(marked('receipt')).toMatchObject([{ cost: 0.5 }]);
});

test.each([
  ['a twin with no provider of its own', { CRITIC_PROVIDER: 'gemini', SUBAGENT_API_KEY: 'k' }, {}, {}, 'k'],
  [
    "a twin that goes with the settings' provider",
    { CRITIC_PROVIDER: 'gemini', SUBAGENT_API_KEY: 'k' },
    { subagent: { provider: 'anthropic' } },
    {},
    undefined,
  ],
  [
    'another provider in the settings',
    { CRITIC_PROVIDER: 'gemini' },
    { critic: { provider: 'openai', apiKey: 'k' } },
    {},
    undefined,
  ],
  [
    "the user's provider, under a project's",
    {},
    { critic: { provider: 'openai', apiKey: 'k' } },
    { critic: { provider: 'gemini' } },
    undefined,
  ],
  [
    'another endpoint',
    { CRITIC_ENDPOINT: 'http://127.0.0.1:1' },
    { subagent: { endpoint: 'http://127.0.0.1:2', apiKey: 'k' } },
    {},
    undefined,
  ],
])('whether the critic gets the key of %s', async (_name, variables, settings, project, apiKey) => {
  const machine = createMachine({ '.banana/settings.local.json': JSON.stringify(project) });
  const env = Object.fromEntries(Object.entries(variables).map(([name, value]) => [`BANYA_${name}`, value]));
  const host = { env: { ...machine.env, ...env }, cwd: machine.project, home: machine.home };

  machine.configure(settings);

  const configuration = await loadWithoutAsking(
    { host, interactive: false, choice: {}, trust: true },
    () => {},
  );

  expect(criticModel(configuration).apiKey).toBe(apiKey);
});
