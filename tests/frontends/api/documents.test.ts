import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { startApi } from '../../support/api.ts';
import { serverFlags, write } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';

const MANUAL = readFileSync(new URL('../../../docs/api.md', import.meta.url), 'utf8');

test("the manual's example runs a turn", async () => {
  const machine = createMachine();
  const model = await modelServer([{ calls: [write('hello.txt', 'Hello')] }, { text: 'It is written.' }]);
  const { url, token } = await startApi(machine, serverFlags(model));
  const example = /```js\n(.*?)```/s.exec(MANUAL)?.[1]?.replace('127.0.0.1:3000', new URL(url).host) ?? '';

  expect(example).toContain(new URL(url).host);

  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', example], {
    env: { TOKEN: token },
  });

  expect(stdout).toContain('It is written.');
  expect(machine.read('hello.txt')).toBe('Hello');
});

test('the published schemas fit what the server sends and takes, and the manual names all of it', async () => {
  const api = await startApi(createMachine(), serverFlags(await modelServer([{ text: 'Hello.' }])));
  const client = await api.connect();
  const { paths, components } = (await api.http('/api/openapi.json')).body;
  const requests = (await api.http('/api/schemas/requests.json')).body;
  const replies = (await api.http('/api/schemas/replies.json')).body;
  const fits = (schema: object, value: unknown) => z.fromJSONSchema(schema).safeParse(value).success;

  await client.chat('Hi');

  for (const path of Object.keys(paths).filter((each) => paths[each].get)) {
    const name = paths[path].get.responses[200].content['application/json'].schema.$ref.split('/').at(-1);
    const { status, body } = await api.http(path);

    expect([path, status, fits(components.schemas[name], body)]).toEqual([path, 200, true]);
  }

  expect(client.frames.filter((frame) => !fits(replies, frame))).toEqual([]);
  expect(
    [
      { type: 'chat', text: 'Hi' },
      { type: 'chat', text: 7 },
    ].map((frame) => fits(requests, frame)),
  ).toEqual([true, false]);

  const types = [...requests.oneOf, ...replies.oneOf].map(({ title }) => title);

  expect([...Object.keys(paths), ...types].filter((name) => !MANUAL.includes(name))).toEqual([]);
});
