import { expect, test } from 'vitest';
import { configureServers, sample } from '../features/mcp/setup.ts';
import { startApi } from '../support/api.ts';
import { serverFlags } from '../support/calls.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { startCore } from '../support/stdio.ts';

async function setUp() {
  const machine = createMachine({ 'notes.txt': 'NOTES' });
  const server = await modelServer(() => ({ text: 'Done.' }));

  writeFiles(machine.configDirectory, {
    'commands/fix.md': 'Mend issue $1.',
    'commands/say.md': '$ARGUMENTS',
  });

  return {
    machine,
    server,
    flags: serverFlags(server),
    sent: () => server.requests.at(-1)?.messages[0]?.text,
  };
}

test('-p, run, the stdio engine and the API fill in a custom command', async () => {
  const { machine, server, flags } = await setUp();

  await machine.run(['-p', '/fix 1', ...flags]);
  await machine.run(['-p', ...flags], { stdin: '\ufeff/FIX 2\r\n' });
  await machine.run(['run', '--prompt', '/fix 3', ...flags]);
  await startCore(machine, flags).turn('/fix 4');
  await (await (await startApi(machine, flags)).connect()).chat('/fix 5');

  expect(server.requests.map(({ messages }) => messages[0]?.text)).toEqual(
    [1, 2, 3, 4, 5].map((number) => `Mend issue ${number}.`),
  );
});

test.each(['/usr/bin/env fails', '/fix/it is a path', '/tmp is full', '/fix.sh fails', 'try /fix 12'])(
  '"%s" stays text',
  async (text) => {
    const { machine, flags, sent } = await setUp();

    expect(await machine.run(['-p', text, ...flags])).toMatchObject({ code: 0, stderr: '' });
    expect(sent()).toBe(text);
  },
);

test('a built-in command is not run, and the user is told', async () => {
  const { machine, flags, sent } = await setUp();

  expect((await machine.run(['-p', '/yolo', ...flags])).stderr).toContain('/yolo works only in a chat');
  expect(sent()).toBe('/yolo');
});

test('a command that cannot be filled in stops the run before any request', async () => {
  const { machine, server, flags } = await setUp();

  expect(await machine.run(['-p', '/say', ...flags])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('/say needs an argument'),
  });
  expect(server.requests).toEqual([]);
});

test("an MCP server's prompt is waited for and filled in", async () => {
  const { machine, flags, sent } = await setUp();

  configureServers(machine, { docs: sample().entry });
  await machine.run(['-p', '/docs:review a.ts', ...flags]);

  expect(sent()).toBe('Review @a.ts for bugs.');
  expect((await machine.run(['-p', '/docs:review', ...flags])).stderr).toContain('needs more arguments');
});

test('data that is piped in follows the filled text, and its mentions attach nothing', async () => {
  const { machine, server, flags, sent } = await setUp();

  writeFiles(machine.home, { 'diary.txt': 'DIARY' });
  await machine.run(['-p', '/say see @notes.txt', ...flags], { stdin: 'a log: @~/diary.txt' });

  expect(sent()).toContain('see @notes.txt\n\na log: @~/diary.txt');
  expect(server.requests[0]?.raw.match(/NOTES|DIARY/g)).toEqual(['NOTES']);
});
