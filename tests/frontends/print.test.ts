import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read, serverFlags, shell } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';

test('only the final answer is printed, and piped stdin joins the prompt', async () => {
  const server = await modelServer([
    { text: 'Let me look.', calls: [read('a.txt')] },
    { reasoning: 'Hm.', text: '**42**' },
  ]);
  const result = await createMachine({ 'a.txt': '42' }).run(['-p', 'explain', ...serverFlags(server)], {
    stdin: '로그',
  });

  expect(result).toEqual({ code: 0, stdout: '**42**\n', stderr: '' });
  expect(server.requests[0]?.messages[0]?.text).toBe('explain\n\n로그');
});

test('an open stdin that stays silent delays the start only for a bounded time', async () => {
  const server = await modelServer([{ text: 'Hello.' }]);
  const result = await createMachine().run(['-p', 'hi', ...serverFlags(server)], { stdin: null });

  expect(result).toEqual({
    code: 0,
    stdout: 'Hello.\n',
    stderr: expect.stringContaining('Nothing came on stdin'),
  });
});

test('what needs approval is denied and reported, unless --yolo is given', async () => {
  const machine = createMachine();
  const server = await modelServer(({ messages }) =>
    messages.length > 1 ? { text: 'Done.' } : { calls: [shell('touch a')] },
  );
  const denied = await machine.run(['-p', 'go', ...serverFlags(server)]);

  expect(denied).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('Denied Execute Command: touch a'),
  });
  expect(existsSync(join(machine.project, 'a'))).toBe(false);

  await machine.run(['-p', 'go', '--yolo', ...serverFlags(server)]);

  expect(existsSync(join(machine.project, 'a'))).toBe(true);
});

test("a provider failure prints nothing on stdout, exits 3, and cannot drive the user's terminal", async () => {
  const server = await modelServer([{ fail: { status: 400, message: 'bad\x1b[2J request' } }]);
  const result = await createMachine().run(['-p', 'go', ...serverFlags(server)]);

  expect(result).toEqual({ code: 3, stdout: '', stderr: expect.stringMatching(/bad.*request/) });
  expect(result.stderr).not.toContain('\x1b');
});

test.each([
  ['no prompt', '', /no prompt/],
  ['binary input', 'a\0b', /not UTF-8 text/],
  ['input over the limit', 'x'.repeat(10_000_001), /larger than 10 MB/],
])('%s exits 1 before any request', async (_name, stdin, message) => {
  const server = await modelServer([]);

  expect(await createMachine().run(['-p', ...serverFlags(server)], { stdin })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(message),
  });
  expect(server.requests).toEqual([]);
});
