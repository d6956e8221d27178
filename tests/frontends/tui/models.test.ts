import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { runtimeEntryOf } from '../../../src/providers/embedded/runtime.ts';
import { REPOSITORY, startHub } from '../../providers/embedded/hub.ts';
import { createMachine } from '../../support/machine.ts';
import { KEYS, startTerminal } from '../../support/terminal.ts';
import { idleAfter, openChat } from './open-chat.ts';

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

  // The live tests install the real runtime. No model is loaded here.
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
  await terminal.waitFor(`${REPOSITORY}  AGENT MODE`);

  expect(terminal.screen()).not.toContain('░');
});

test('the status line and the exit show the cost and what the cache saved', async () => {
  const usage = { input: 0, cacheRead: 100_000, output: 0 };
  const config = { models: { 'llm-server/scripted': { price: { input: 10, output: 10, cacheRead: 1 } } } };
  const { terminal } = await openChat([{ text: 'Hello.', usage }], { config, columns: 140 });

  terminal.send('hi');
  await terminal.waitFor(idleAfter('Hello.'));

  expect(terminal.screen()).toContain('AGENT MODE  $0.1000 (saved $0.9000)');

  terminal.send('/exit');
  await terminal.waitFor('Cost: $0.1000. The cache saved $0.9000.\nTo continue');
});
