import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Channel } from '../../../src/platform/stdio-channel.ts';
import { encodeEvent, lineSplitter, MAX_LINE_BYTES } from '../../../src/platform/stdio-lines.ts';
import { createMachine } from '../../support/machine.ts';
import { startCore } from '../../support/stdio.ts';

const SEED = 8101;
const METHODS = [
  ...['ping', 'chat.start', 'chat.cancel', 'approval.respond', 'session.list', 'session.load'],
  ...['session.delete', 'provider.list', 'mcp.list', 'tool.call', 'llm.chat', 'constructor', '__proto__'],
];
const FIELDS = [
  'message',
  'session_id',
  'files',
  'prompt_type',
  'tools',
  'approved',
  'tool_call_id',
  'id',
  'name',
];

const anyValue = fc.jsonValue({ maxDepth: 2 });
const SOUND = {
  message: 'go',
  session_id: 's',
  tool_call_id: 'c',
  approved: true,
  id: 'c',
  name: 'list_directory',
};
const spoiled = fc.dictionary(fc.constantFrom(...FIELDS), fc.oneof(fc.string(), anyValue), { maxKeys: 2 });
const params = fc.oneof(
  anyValue,
  spoiled,
  spoiled.map((fields) => ({ ...SOUND, ...fields })),
);
const method = fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...METHODS) }, anyValue);
const request = fc.record({ id: fc.uuid(), method, params });
const envelope = fc.dictionary(
  fc.constantFrom('id', 'method', 'params', 'result', 'error', 'type', 'data'),
  anyValue,
);
const damaged = fc.oneof(
  fc.uint8Array().map((bytes) => Buffer.from(bytes)),
  fc.oneof(envelope, anyValue).map((value) => Buffer.from(JSON.stringify(value))),
  fc.tuple(request, fc.nat()).map(([value, cut]) => {
    const text = JSON.stringify(value);

    return Buffer.from(text.slice(0, cut % text.length));
  }),
);

function inPieces(bytes: Buffer, cuts: number[]) {
  const places = [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];

  return places.slice(1).map((end, index) => bytes.subarray(places[index], end));
}

test('lines come out the same wherever the bytes are cut, with a BOM, CRLF or blank lines', () => {
  const values = fc.array(fc.record({ text: fc.string({ unit: 'binary' }) }));
  const ending = fc.constantFrom('\n', '\r\n', '\n\n');

  fc.assert(
    fc.property(
      values,
      ending,
      fc.array(fc.nat()),
      fc.constantFrom('', '\uFEFF'),
      (given, end, cuts, mark) => {
        const seen = [];
        const bytes = Buffer.from(mark + given.map((value) => JSON.stringify(value) + end).join(''));

        inPieces(bytes, cuts).forEach(
          lineSplitter((line) => seen.push(JSON.parse(line)), expect.unreachable),
        );
        expect(seen).toEqual(given);
      },
    ),
    { seed: SEED, numRuns: 300 },
  );
});

test('after any damaged lines, cut anywhere, the next request is answered and all output is JSON', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(damaged), fc.array(fc.nat()), async (lines, cuts) => {
      const [input, output] = [new PassThrough(), new PassThrough()];
      const handlers = { ping: () => ({ version: 'v' }) };
      const channel = new Channel(input, output, { handlers, onEvent() {}, onFault() {} });
      const all = [...lines, Buffer.from('{"id":"last","method":"ping"}')];

      for (const piece of inPieces(Buffer.concat(all.flatMap((line) => [line, Buffer.from('\n')])), cuts)) {
        input.write(piece);
      }

      await new Promise((resolve) => input.end().once('end', resolve));
      await channel.end(new Error('Closed.'));

      const written = Buffer.concat(await output.end().toArray()).toString();

      expect(
        written
          .trimEnd()
          .split('\n')
          .map((line) => JSON.parse(line)),
      ).toContainEqual({ id: 'last', result: { version: 'v' } });
    }),
    { seed: SEED, numRuns: 300 },
  );
});

test('the built engine answers each of 300 odd requests once, among 300 damaged lines', async () => {
  const core = startCore(createMachine(), []);
  const requests = fc
    .sample(request, { seed: SEED, numRuns: 300 })
    .map((each, index) => ({ ...each, id: `f${index}` }));

  for (const [index, line] of fc.sample(damaged, { seed: SEED, numRuns: 300 }).entries()) {
    core.child.stdin.write(Buffer.concat([line, Buffer.from(`\n${JSON.stringify(requests[index])}\n`)]));
  }

  const replies = () => core.lines.filter(({ id }) => /^f\d+$/.test(id));

  await expect.poll(() => replies().length).toBe(requests.length);
  expect(new Set(replies().map(({ id }) => id)).size).toBe(requests.length);
  expect(new Set(replies().map(({ error }) => error?.code))).toEqual(
    new Set([undefined, 'bad_params', 'method_not_implemented', 'no_llm_backend']),
  );
  expect(core.events('error').length).toBeGreaterThan(100);
  expect(await core.close()).toMatchObject({ code: 0, stderr: '' });
});

test('a line past 4 MiB or nested too deep is refused by its id, and one just within is read', async () => {
  const core = startCore(createMachine(), []);
  const padded = (bytes: number) => core.request('ping', { padding: 'x'.repeat(bytes) });

  expect((await padded(MAX_LINE_BYTES - 100)).result.version).toBe('1.0.0');
  expect((await padded(3 * MAX_LINE_BYTES)).error.message).toContain('4 MiB');

  core.child.stdin.write(
    `{"id":"deep","method":"ping","params":${'['.repeat(100_000)}${']'.repeat(100_000)}}\n`,
  );
  core.child.stdin.end('{"id":7,"method":"ping"}\n{"id":"unended","method":"ping"}');
  await core.finished;

  expect(core.lines.slice(2)).toMatchObject([
    { id: 'deep', error: { code: 'bad_params', message: expect.stringContaining('nested') } },
    { id: 7, error: { code: 'bad_params' } },
    { id: 'unended', result: { version: '1.0.0' } },
  ]);
});

test('an event too long for a line is cut, says so and keeps its id', () => {
  const line = encodeEvent({
    type: 'tool_call_start',
    data: { id: 'c', args: { content: 'é'.repeat(MAX_LINE_BYTES) } },
  });

  expect(Buffer.byteLength(line)).toBeLessThan(MAX_LINE_BYTES);
  expect(JSON.parse(line).data).toEqual({ id: 'c', args: { content: expect.stringContaining('[Cut:') } });
});
