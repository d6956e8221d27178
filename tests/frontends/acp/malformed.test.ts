import { createInterface } from 'node:readline';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { serverFlags } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';

const SEED = 8;
const METHODS = ['new', 'load', 'resume', 'prompt', 'set_mode'].map((name) => `session/${name}`);

const line = (id: unknown, method: string, params: unknown) =>
  JSON.stringify({ jsonrpc: '2.0', id, method, params });

/** Raw lines, which the SDK's client would refuse to send. */
async function startRaw() {
  const machine = createMachine();
  const server = await modelServer(() => ({ text: 'Still here.' }));
  const { child, output, finished } = machine.start(['acp', ...serverFlags(server)], { stdin: null });
  const replies = [];
  const write = (text: string | Uint8Array) =>
    child.stdin.write(Buffer.concat([Buffer.from(text), Buffer.from('\n')]));

  createInterface({ input: child.stdout }).on('line', (text) => replies.push(JSON.parse(text)));

  async function replyTo(id: unknown) {
    const find = () => replies.find((reply) => reply.id === id && !reply.method);

    await expect.poll(() => Boolean(find()) || output.stderr).toBe(true);

    return find();
  }

  write(`\ufeff${line('hello', 'initialize', { protocolVersion: 1 })}\r`);
  await replyTo('hello');
  write(line('new', 'session/new', { cwd: machine.project, mcpServers: [] }));

  const { sessionId } = (await replyTo('new')).result;

  async function expectToGoOn() {
    write(line('last', 'session/prompt', { sessionId, prompt: [{ type: 'text', text: 'Hello' }] }));
    expect(await replyTo('last')).toMatchObject({ result: { stopReason: 'end_turn' } });
    child.stdin.end();
    expect((await finished).code).toBe(0);
  }

  return { sessionId, replies, write, replyTo, expectToGoOn };
}

test('every malformed line gets one error, and the session goes on', async () => {
  const { sessionId, replies, write, expectToGoOn } = await startRaw();
  const whole = line(1, 'session/prompt', { sessionId, prompt: [] });
  const wrong = fc.oneof(fc.jsonValue({ maxDepth: 3 }), fc.constantFrom('__proto__', '\0', '../x', '\ud800'));
  const lines = fc.sample(
    fc.oneof(
      fc.uint8Array().map((bytes) => Buffer.from([0x7b, 0x7b, ...bytes.filter((byte) => byte !== 0x0a)])),
      fc.integer({ min: 1, max: whole.length - 1 }).map((length) => whole.slice(0, length)),
      fc.json({ maxDepth: 3 }),
      fc
        .tuple(fc.oneof(fc.constantFrom(...METHODS), fc.string()), wrong)
        .map(([method, params]) => line(2, method, params)),
      fc
        .tuple(
          fc.constantFrom(...METHODS),
          fc.record({
            sessionId: wrong,
            cwd: wrong.filter((value) => `${JSON.stringify(value)}`[1] !== '/'),
            mcpServers: wrong,
            prompt: wrong,
            modeId: wrong,
          }),
        )
        .map(([method, params]) => line(3, method, params)),
      fc.tuple(fc.constantFrom('image', 'audio', 'resource', 'other'), wrong).map(([type, value]) =>
        line(4, 'session/prompt', {
          sessionId,
          prompt: [{ type, data: value, mimeType: value, resource: value }],
        }),
      ),
    ),
    { seed: SEED, numRuns: 600 },
  );

  lines.forEach(write);

  await expect.poll(() => replies.filter(({ error }) => error).length).toBe(lines.length);
  expect(replies.filter(({ error }) => error?.code === -32603)).toEqual([]);
  await expectToGoOn();
});

test('stray replies and notifications get no answer, and stop nothing', async () => {
  const { replies, write, expectToGoOn } = await startRaw();
  const value = fc.jsonValue({ maxDepth: 3 });
  const strays = fc.oneof(
    fc.record({ id: value, result: value }),
    fc.record({ id: fc.nat(), error: value }),
    fc.record({ method: fc.constantFrom('session/cancel', '$/cancel_request', 'other'), params: value }),
  );

  for (const stray of fc.sample(strays, { seed: SEED, numRuns: 200 })) {
    write(JSON.stringify({ jsonrpc: '2.0', ...stray }));
  }

  await expectToGoOn();
  expect(replies.filter(({ error }) => error)).toEqual([]);
});

test('a request that is too long or too deep is refused by its id, with the limit', async () => {
  const { sessionId, write, replyTo, expectToGoOn } = await startRaw();

  write(
    line(7, 'session/prompt', { sessionId, prompt: [{ type: 'text', text: 'x'.repeat(33 * 1024 * 1024) }] }),
  );
  write(`{"jsonrpc":"2.0","id":"deep","params":${'['.repeat(100_000)}${']'.repeat(100_000)}}`);

  expect((await replyTo(7)).error.message).toContain('32 MiB');
  expect((await replyTo('deep')).error.message).toContain('100 levels');
  await expectToGoOn();
});
