import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readBanyaSettings } from '../../src/config/banya.ts';
import { resultsSent, shell } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

const HI = { text: 'Hi.' };

function withBanya(files: Record<string, string>) {
  const machine = createMachine();

  writeFiles(join(machine.home, '.config/banya'), files);

  return machine;
}

/** `banana config` calls no server, so hosted addresses can be looked at. */
async function effective(machine: ReturnType<typeof createMachine>, flags: string[] = [], env = {}) {
  return JSON.parse((await machine.run(['config', ...flags], { env })).stdout);
}

test("Banya's files alone are enough, with the qwen preset's model, port and key", async () => {
  const server = await modelServer([HI]);
  const machine = withBanya({
    'config.yaml': `prompt_mode: plan\nmode: remote\nllm_server:\n  url: ${server.url}\n  api_key: ""\n`,
    'keys.json': '{"qwen": "sk-qwen", "gemini": "sk-gemini"}',
  });

  expect((await machine.run(['-p', 'hi'])).code).toBe(0);
  expect(server.requests).toMatchObject([
    {
      body: { model: 'Qwen3.5-122B' },
      headers: { authorization: 'Bearer sk-qwen', 'x-target-port': '8085' },
      system: expect.stringContaining('Mode: plan'),
    },
  ]);
  expect(readdirSync(join(machine.home, '.config/banya'))).toEqual(['config.yaml', 'keys.json']);
});

test.each([
  [['--llm-backend', 'gemini'], {}, 'gemini-compat', 'gemini-3-flash-preview'],
  [['--llm-backend', 'google'], {}, 'gemini-compat', 'gemini-3-flash-preview'],
  [['--llm-backend', 'gemini-native'], {}, 'gemini', 'gemini-3.8-flash'],
  [['--provider', 'gemini'], {}, 'gemini', 'gemini-3.8-flash'],
  [['--provider', 'claude'], {}, 'claude', 'claude-sonnet-5-5'],
  [['--provider', 'claude-opus'], {}, 'claude-compat', 'claude-opus-4-7'],
  [[], { BANYA_MAIN_PROVIDER: 'claude' }, 'claude-cli', 'opus'],
  [[], { BANYA_MAIN_PROVIDER: 'qwen', BANYA_MAIN_MODEL: 'other' }, 'llm-server', 'other'],
  [[], { GEMINI_KEY: 'k' }, 'gemini', 'gemini-3.8-flash'],
])('%j with %j means %s and %s', async (flags, env, provider, model) => {
  expect(await effective(createMachine(), flags, env)).toMatchObject({ provider, model });
});

test('an address identifies its preset and key, the environment wins, and our own config is above it all', async () => {
  const machine = withBanya({
    'config.yaml':
      '\uFEFF# mine\r\nUI:\r\n  theme: Light\r\nllm_server:\r\n  url: https://generativelanguage.googleapis.com/v1beta/openai\r\n',
    'keys.json': '{"gemini": "sk-gemini"}',
  });

  expect(await effective(machine)).toMatchObject({
    provider: 'gemini-compat',
    theme: 'light',
    apiKeySource: expect.stringContaining('keys.json'),
  });
  expect(await effective(machine, [], { GEMINI_KEY: 'k' })).toMatchObject({ apiKeySource: 'GEMINI_KEY' });

  machine.configure({ provider: 'openai', authType: 'oauth', model: 'gpt-5.5' });

  expect(await effective(machine)).toMatchObject({ provider: 'chatgpt', model: 'gpt-5.5' });
});

test("Banya's blocked commands are deny rules, and its allowed ones need auto_approve", async () => {
  const blocked = `  blocked_commands: [touch, "rm -rf /", "dd if=/dev/zero", ":(){ :|:& };:"]\n`;
  const server = await modelServer(({ messages }) =>
    messages.length > 1 ? HI : { calls: [shell('touch a'), shell('mkdir b')] },
  );
  const asked = async (autoApprove: boolean) => {
    const machine = withBanya({
      'config.yaml': `shell:\n  auto_approve: ${autoApprove}\n  allowed_commands: [mkdir]\n${blocked}`,
    });
    const chat = await openChat(machine, server, { answer: () => null });

    await chat.send('go');

    return chat.questions.length;
  };

  expect([await asked(false), await asked(true)]).toEqual([1, 0]);
  expect(resultsSent(server)[0]).toContain('denies "touch"');
});

test.each([
  ['llm_server:\n  api_key: sk-secret\n url: x\n', /config\.yaml:3: not valid YAML/],
  ['shell:\n  blocked_commands: rm\n', /"shell\.blocked_commands" must be of type array/],
])('a faulty config.yaml is named, without its secrets', async (content, message) => {
  const { code, stderr } = await withBanya({ 'config.yaml': content }).run(['config']);

  expect(code).toBe(1);
  expect(stderr).toMatch(message);
  expect(stderr).not.toContain('sk-secret');
});

test('no-break spaces, a quoted number and "yes" mean what they say', async () => {
  const yaml =
    'ui:\n  max_width: "90"\n  show_tokens: yes\nshell:\n  blocked_commands:\u00a0[git\u00a0push]\n';

  expect(
    await readBanyaSettings(join(withBanya({ 'config.yaml': yaml }).home, '.config/banya')),
  ).toMatchObject({
    maxWidth: 90,
    showTokens: true,
    deny: ['git push'],
  });
});
