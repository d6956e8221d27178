/** The Harbor adapter on Harbor's real classes, installing the packed program and running it against a script. */
import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, beforeAll, beforeEach, expect, test } from 'vitest';
import { shell, write } from '../support/calls.ts';
import { createMachine, temporaryDirectory } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { SERVER, serverAnswers, WAIT_FOR_SERVER } from '../support/web-server.ts';
import { cached, run, Unobtainable } from './supplies.ts';

const HARBOR_VERSION = '0.26.0';
const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const KEY = 'a-key-for-this-test-only';
const DONE = { text: 'Done.' };

let root = '';
let python = '';
let missing = '';

async function installHarbor(folder: string) {
  const channel = ['--override-channels', '-c', 'conda-forge'];

  try {
    await run('micromamba', ['create', '-qy', '-p', folder, ...channel, 'python=3.13', 'pip']);
    await run(join(folder, 'bin/python'), ['-m', 'pip', 'install', '-q', `harbor==${HARBOR_VERSION}`]);
  } catch (error) {
    throw new Unobtainable(`Harbor could not be installed: ${error.message}`);
  }
}

async function trial(model: string, options: object, variables = {}, instruction = 'Go.') {
  const machine = createMachine();
  const request = { root, logs: temporaryDirectory(), model, instruction, options };
  const npmSettings = Object.entries(process.env).filter(([name]) =>
    /^(npm_config_registry|node_extra_ca_certs)$/i.test(name),
  );
  const env = {
    ...machine.env,
    ...Object.fromEntries(npmSettings),
    ...variables,
    npm_config_userconfig: join(homedir(), '.npmrc'),
    npm_config_cache: join(homedir(), '.npm'),
    PYTHONPATH: join(CHECKOUT, 'integrations/harbor'),
    // Otherwise Harbor's LiteLLM fetches its price list.
    LITELLM_LOCAL_MODEL_COST_MAP: 'True',
  };
  const script = join(CHECKOUT, 'tests/live/harbor-trial.py');
  const { stdout } = await run(python, [script, JSON.stringify(request)], { cwd: machine.project, env });

  return { machine, ...JSON.parse(stdout.trim().split('\n').at(-1)) };
}

/** The first trial installs the tarball, and the others use that installation. */
function installOptions() {
  const tarball = readdirSync(join(root, 'packed'))[0];

  return readdirSync(root).includes('installed-agent')
    ? { skip_install: true }
    : { package: join(root, 'packed', tarball) };
}

beforeAll(async () => {
  root = mkdtempSync(join(tmpdir(), 'banana-harbor-'));

  try {
    python = join(await cached(`harbor-${HARBOR_VERSION}`, installHarbor), 'bin/python');
  } catch (error) {
    if (!(error instanceof Unobtainable) || process.env.BANANA_REQUIRE_LIVE === '1') {
      throw error;
    }

    missing = error.message;

    return;
  }

  mkdirSync(join(root, 'packed'));
  await run('npm', ['pack', '--pack-destination', join(root, 'packed')], { cwd: CHECKOUT });
});

beforeEach(({ skip }) => skip(!python, missing));
afterAll(() => rmSync(root, { recursive: true, force: true }));

test('the tarball installs, the instruction arrives as typed, and tokens and cost reach the context', async () => {
  const instruction = '--help\nWrite "it\'s" $HOME `date` $(date) \\ 바나나 to a file.';
  const usage = { input: 100, cacheRead: 30, cacheWrite: 20, output: 7 };
  const server = await modelServer(
    [
      { calls: [write('a.txt', 'hi')], usage },
      { ...DONE, usage },
    ],
    { apiKey: KEY },
  );
  const price = { input: 1000, output: 2000, cacheRead: 100, cacheWrite: 1000 };
  const options = { ...installOptions(), config: { models: { 'claude/claude-scripted': { price } } } };
  const variables = { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: server.url };
  const outcome = await trial('anthropic/claude-scripted', options, variables, instruction);

  expect(outcome).toMatchObject({
    error: null,
    version: expect.stringMatching(/^\d+\.\d+\.\d+$/),
    n_input_tokens: 300,
    n_cache_tokens: 60,
    n_output_tokens: 14,
    cost_usd: expect.closeTo(0.274, 6),
  });
  expect(outcome.machine.read('a.txt')).toBe('hi');
  expect(server.requests[0]).toMatchObject({ wire: 'anthropic', body: { model: 'claude-scripted' } });
  expect(server.requests[0].messages[0].text).toBe(instruction);
  expect(outcome.commands.join()).not.toContain(KEY);
});

test('another provider is an OpenAI-compatible server, its cost unknown, and a failing check is no error', async () => {
  const server = await modelServer(({ messages }) =>
    messages.length === 1 ? { calls: [write('a.txt', 'hi')] } : DONE,
  );
  const options = { ...installOptions(), base_url: server.url, check: `test "$(cat a.txt)" = 'bye now'` };
  const outcome = await trial('hosted_vllm/team/model', options);

  expect(outcome).toMatchObject({ error: null, n_input_tokens: 10 * server.requests.length, cost_usd: null });
  expect(server.requests[0]).toMatchObject({ wire: 'chat-completions', body: { model: 'team/model' } });
  expect(server.requests.at(-1).raw).toContain("'bye now'");
});

test('a server that the task started still answers when the verifier comes', async () => {
  const start = { name: 'execute_command', args: { command: 'node server.cjs', background: true } };
  const server = await modelServer([
    { calls: [write('server.cjs', SERVER), start, shell(WAIT_FOR_SERVER)] },
    DONE,
  ]);
  const { error, machine } = await trial('hosted_vllm/model', { ...installOptions(), base_url: server.url });

  expect(error).toBeNull();
  expect(await serverAnswers(machine.project)).toEqual(['up', 'up', 'up']);
});

test("Harbor's validator takes the trajectory, with a failed call, a malformed one and a sub-agent that is counted once", async () => {
  const delegate = { name: 'delegate_task', args: { task: 'Look around.' } };
  const server = await modelServer([
    {
      reasoning: 'Hm.',
      text: 'First.',
      calls: [shell('echo 바나나; exit 3'), { name: 'read_file', args: [1] }],
      usage: { input: 100, output: 1 },
    },
    { calls: [delegate], usage: { input: 200, output: 2 } },
    { text: 'Nothing here.', usage: { input: 400, output: 4 } },
    { ...DONE, usage: { input: 800, output: 8 } },
  ]);
  const outcome = await trial('hosted_vllm/model', { ...installOptions(), base_url: server.url });
  const { steps, subagent_trajectories: children, final_metrics: totals, agent } = outcome.trajectory;
  const replies = steps.filter(({ source }) => source === 'agent');

  expect(outcome).toMatchObject({ error: null, faults: [], n_input_tokens: 1500, n_output_tokens: 15 });
  expect(totals).toEqual({
    total_prompt_tokens: 1500,
    total_completion_tokens: 15,
    total_cached_tokens: 0,
    total_steps: steps.length,
  });
  expect(agent).toMatchObject({ name: 'banana', version: outcome.version, model_name: 'model' });
  expect(steps[0]).toMatchObject({ source: 'system', message: expect.stringContaining('# Environment') });
  expect(steps.filter(({ source }) => source === 'user')).toMatchObject([{ message: 'Go.' }]);
  expect(replies.map(({ metrics }) => metrics.prompt_tokens)).toEqual([100, 200, 800]);
  expect(replies[0]).toMatchObject({
    message: 'First.',
    reasoning_content: 'Hm.',
    tool_calls: [
      { function_name: 'execute_command', arguments: { command: 'echo 바나나; exit 3' } },
      { function_name: 'read_file', extra: { raw_arguments: '[1]' } },
    ],
    observation: {
      results: [{ content: expect.stringContaining('Exit code 3\n바나나') }, { extra: { is_error: true } }],
    },
  });
  expect(replies[1].observation.results[0].subagent_trajectory_ref).toEqual([
    { trajectory_id: children[0].trajectory_id },
  ]);
  expect(children[0].steps.at(-1)).toMatchObject({
    message: 'Nothing here.',
    metrics: { prompt_tokens: 400 },
  });
});

test("a refused key is the agent's error", async () => {
  const server = await modelServer([], { apiKey: KEY });
  const outcome = await trial(
    'openai/gpt-scripted',
    { ...installOptions(), base_url: server.url },
    { OPENAI_API_KEY: 'wrong' },
  );

  expect(outcome).toMatchObject({ error: expect.stringContaining('exit 3'), cost_usd: null, faults: [] });
});

test("a bare package name, which would be a stranger's on npm, is refused", async () => {
  const { error } = await trial('openai/gpt-scripted', { package: 'banana' });

  expect(error).toContain('neither a file nor a git+ URL');
});
