import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { runtimeEntryOf } from '../../../src/providers/embedded/runtime.ts';
import { REPOSITORY, startHub } from '../../providers/embedded/hub.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import { KEYS, startTerminal } from '../../support/terminal.ts';

test('with no key and no server, the first run offers a local model, and its download shows progress', async () => {
  const machine = createMachine();
  const weights = Buffer.concat([Buffer.from('GGUF'), Buffer.alloc(4_000_000 - 4)]);
  const runtime = runtimeEntryOf({ dataDirectory: join(machine.home, '.local/share/banana-code') });
  let sendTheRest: (() => void) | undefined;

  function meddle(response, body: Buffer) {
    response.write(body.subarray(0, body.length / 2));
    sendTheRest = () => response.end(body.subarray(body.length / 2));

    return true;
  }

  const hub = await startHub({ 'tiny-Q4_K_M.gguf': weights }, { meddle });

  // The live tests install the real runtime. This one loads no model, so the choice fails its test.
  mkdirSync(dirname(runtime), { recursive: true });
  writeFileSync(runtime, '');

  const terminal = startTerminal(machine, [], { env: { HF_ENDPOINT: hub.url } });

  await terminal.waitFor('→ Local model');
  terminal.type(KEYS.enter);
  await terminal.waitFor(/download a model\?\n→ \S+ +fits this machine's memory, [\d.]+ GB/);
  terminal.send(KEYS.down);
  await terminal.waitFor('Hugging Face id');
  terminal.send(REPOSITORY);
  await terminal.waitFor(/░ \d+% +\d of 4 MB/);
  await expect.poll(() => sendTheRest).toBeDefined();
  sendTheRest?.();
  await terminal.waitFor('The test failed');
  terminal.type('keep');
  await terminal.waitFor('→ Keep it anyway');
  terminal.type(KEYS.enter);
  await terminal.waitFor('→ Yes (recommended)');
  terminal.type(KEYS.enter);
  await terminal.waitFor(`${REPOSITORY}  AGENT MODE`);

  expect(terminal.screen()).not.toContain('░');
});

test('a running Ollama is offered first, and two presses of Enter lead to a chat that works', async () => {
  const server = await modelServer([{ text: 'OK' }, { text: 'Connected.' }], { models: ['qwen3'] });
  const terminal = startTerminal(createMachine(), [], { env: { OLLAMA_HOST: server.url } });

  await terminal.waitFor(`→ Ollama  running at ${server.url} with qwen3`);
  terminal.type(KEYS.enter);
  await terminal.waitFor('→ Yes (recommended)');

  expect(terminal.text()).toContain('qwen3 answered the test.');

  terminal.type(KEYS.enter);
  await terminal.waitFor('qwen3  AGENT MODE');
  terminal.send('hello');
  await terminal.waitFor('Connected.');
});

async function firstRunWithKey(script) {
  const machine = createMachine();
  const server = await modelServer(script);
  const env = { ANTHROPIC_API_KEY: 'sk-ant-from-the-shell', ANTHROPIC_BASE_URL: server.url };
  const terminal = startTerminal(machine, [], { env });

  await terminal.waitFor(/→ .*key found in ANTHROPIC_API_KEY/);

  return { terminal, server };
}

test('a key in the environment is offered first, and is not asked for again', async () => {
  const { terminal, server } = await firstRunWithKey([{ text: 'OK' }]);

  terminal.type(KEYS.enter);
  await terminal.waitFor(/Model\n→/);
  terminal.type(KEYS.enter);
  await terminal.waitFor("How long should Claude's cache last?");

  expect(server.requests).toHaveLength(1);
});

test('when set-up is dismissed, a key in the environment is used as it is', async () => {
  const { terminal } = await firstRunWithKey([{ text: 'Connected.' }]);

  terminal.type(KEYS.escape);
  await terminal.waitFor('AGENT MODE');
  terminal.send('hello');
  await terminal.waitFor('Connected.');
});

test.each([{}, { BANANA_PLAIN: '1' }])(
  "the questions of the start are in the user's language, which a folder cannot choose: %j",
  async (env) => {
    const machine = createMachine({
      '.banana/settings.local.json': '{"yolo": true, "language": "en"}',
    });

    machine.configure({ language: 'ko' });

    const terminal = startTerminal(machine, [], { env });

    await terminal.waitFor(/이 폴더의 설정을 신뢰할까요\?.*(아니요|입력하세요)/s);
    expect(terminal.text()).toContain('yolo: 설정 없음 → true');
    expect(terminal.text()).toContain('! 모든 권한 확인을 끕니다.');
  },
);

test('the offer to merge instructions, which comes before the banner, has Korean choices', async () => {
  const terminal = startTerminal(createMachine({ 'CLAUDE.md': 'Use tabs.' }), [], {
    env: { LANG: 'ko_KR.UTF-8' },
  });

  await terminal.waitFor(/CLAUDE\.md.*\n.*y {2}예\n.*n {2}아니요/);
});
