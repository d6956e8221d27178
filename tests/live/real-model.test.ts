/** The built program, a real server and a real model. The model is small, so each task names its tool. */
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { parseLines } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { CONTEXT_TOKENS, type LiveServer, MODEL, startLlamaServer, startOllama } from './servers.ts';
import { Unobtainable } from './supplies.ts';

/** A busy processor can take minutes to reach the first call. */
const PATIENCE = ['--idle-abort', '0', '--thinking-abort', '0', '--timeout', '9m'];

describe.each([
  { name: 'ollama', start: startOllama, modelFlags: ['--provider', 'ollama', '--model', MODEL] },
  { name: 'llama-server', start: startLlamaServer, modelFlags: ['--llm-model', MODEL] },
])('through $name', ({ start, modelFlags }) => {
  let server: LiveServer | undefined;
  let missing = '';

  beforeAll(async () => {
    try {
      server = await start();
    } catch (error) {
      if (!(error instanceof Unobtainable) || process.env.BANANA_REQUIRE_LIVE === '1') {
        throw error;
      }

      missing = error.message;
    }
  });

  beforeEach(({ skip }) => skip(!server, missing));
  afterAll(() => server?.stop());

  async function run(prompt: string, files = {}) {
    const machine = createMachine(files);
    const flags = [...modelFlags, '--llm-url', server.url, ...PATIENCE];
    const { code, stdout, stderr } = await machine.run(['run', ...flags, '--prompt', prompt]);
    const lines = parseLines(stdout);
    const dataOf = (type: string) => lines.filter((line) => line.type === type).map(({ data }) => data);
    const calls = dataOf('tool_call_done');
    const errors = dataOf('error');
    const text = dataOf('content_delta').reduce((all, { content }) => all + content, '');

    console.info(JSON.stringify({ calls, text, errors, stderr }, null, 2));

    return { machine, code, calls, text, errors };
  }

  test('the model writes a file and ends its turn', async () => {
    const { machine, code } = await run(
      'Call write_file to create the file hello.txt with the content "banana".',
    );

    expect(code).toBe(0);
    expect(machine.read('hello.txt').trim()).toBe('banana');
  });

  test('the model runs a command and answers its result', async () => {
    const { code, calls, text } = await run('Call execute_command to run the command "node answer.js".', {
      'answer.js': 'console.log(83 * 97);\n',
    });

    expect(code).toBe(0);
    expect(calls).toContainEqual(
      expect.objectContaining({
        name: 'execute_command',
        status: 'done',
        result: expect.stringContaining('8051'),
      }),
    );
    expect(text.trim()).not.toBe('');
  });

  test('a prompt that overflows the window is refused, not truncated', async () => {
    const { code, errors } = await run('word '.repeat(CONTEXT_TOKENS));

    expect(code).not.toBe(0);
    expect(errors).toMatchObject([{ code: 'context_overflow' }]);
  });
});
