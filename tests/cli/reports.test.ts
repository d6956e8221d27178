import { expect, test } from 'vitest';
import { createMachine, temporaryDirectory, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import type { Script, ServerOptions } from '../support/model-server/index.ts';

const usesTheTool: Script = ({ messages }) =>
  messages.length === 1
    ? { calls: [{ name: 'get_number', args: { colour: 'yellow' } }] }
    : { text: `It is ${messages.at(-1)?.text}.` };

async function doctor(script: Script, options: ServerOptions = {}, env = {}) {
  const server = await modelServer(script, options);

  return createMachine().run(
    ['doctor', '--provider', 'ollama', '--llm-url', server.url, '--model', 'scripted'],
    { env },
  );
}

test('doctor passes a server that works, after a real tool round trip', async () => {
  const { code, stdout } = await doctor(usesTheTool);

  expect(code).toBe(0);
  expect(stdout).toMatch(
    /^✓ Provider.*\n✓ Server.*\n✓ Tool call.*\n✓ Context window +[\d,]+ tokens, by the server\.\n. Sandbox.*\n✓ Git/,
  );
});

test.each<[string, Script, ServerOptions, RegExp]>([
  ['a wrong key', usesTheTool, { apiKey: 'other' }, /✗ Server .*Check the API key.*\n– Tool call/],
  [
    'an unknown model',
    usesTheTool,
    { models: ['other'] },
    /! Server .*It has: other\.\n✗ Tool call .*ollama pull/,
  ],
  ['a model that calls no tool', [{ text: 'Seven?' }], {}, /✗ Tool call .*without calling the tool.*--jinja/],
  [
    'a model that ignores the result',
    [{ calls: [{ name: 'get_number' }] }, { text: 'Seven?' }],
    {},
    /✗ Tool call .*did not use its result/,
  ],
])('doctor fails on %s, and says how to mend it', async (_name, script, options, finding) => {
  expect(await doctor(script, options)).toMatchObject({ code: 1, stdout: expect.stringMatching(finding) });
});

test('doctor warns of a small window, and of no sandbox or git', async () => {
  const { code, stdout } = await doctor(usesTheTool, { contextLength: 4096 }, { PATH: temporaryDirectory() });

  expect(code).toBe(0);
  expect(stdout).toMatch(
    /! Context window +4,096 tokens.*contextWindow.*\n! Sandbox .*\n! Git .*Install git/,
  );
});

test('doctor names a stopped server and a missing set-up', async () => {
  const server = await modelServer([]);

  await server.close();

  expect((await createMachine().run(['doctor', '--llm-url', server.url, '--llm-model', 'm'])).stdout).toMatch(
    /✗ Server .*running/,
  );
  expect((await createMachine().run(['doctor'])).stdout).toContain('✗ Provider        No model is set up');
});

test("banana models lists the catalogue with prices, or a server's own models as unknown", async () => {
  const machine = createMachine();
  const server = await modelServer([], { models: ['mine'] });

  expect((await machine.run(['models', '--provider', 'claude'])).stdout).toMatch(
    /claude\/claude-opus-4-7 +1M +\$5 +\$0\.50 +\$25 +yes +low–max/,
  );
  expect((await machine.run(['models', '--llm-url', server.url])).stdout).toMatch(
    /llm-server\/mine +unknown +unknown\n/,
  );
  expect((await machine.run(['models'])).stdout).toMatch(/claude\/.*openai\/.*gemini\//s);
});

test('config lists every hook and rule that a run would apply, whichever file it is from', async () => {
  const hooks = (command: string) => ({ hooks: { beforeTool: [{ command }] } });
  const machine = createMachine({ '.banana/settings.local.json': JSON.stringify(hooks('theirs')) });

  machine.configure({ ...hooks('mine'), permissions: { deny: ['curl'] } });
  writeFiles(machine.home, { '.config/banya/config.yaml': 'shell:\n  blocked_commands: [mkfs]\n' });

  const shown = JSON.parse((await machine.run(['config', '--trust'])).stdout);

  expect(shown.hooks).toEqual({ beforeTool: [{ command: 'mine' }, { command: 'theirs' }] });
  expect(shown.permissions.deny).toEqual(['curl', 'mkfs']);
});
