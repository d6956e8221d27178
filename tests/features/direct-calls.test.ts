/** The calls that no model makes: an applied attempt, the check and a `!` line. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { SED_IN_PLACE } from '../support/system.ts';
import { calls, serverFor } from './attempts/stage.ts';

const LANGUAGE_SERVER = fileURLToPath(new URL('diagnostics/scripted-server.mjs', import.meta.url));
const ATTEMPT = { text: 'Mend it', attempts: { count: 1, models: ['a'] } };
const DONE = { text: 'Done.' };

const blocking = (matcher: string, pattern: string) => ({
  hooks: { beforeTool: [{ matcher, command: `! grep -q '${pattern}' || { echo Not that >&2; exit 2; }` }] },
});

test('a hook that blocks any file of the winner leaves the checkout untouched and the patch saved', async () => {
  const machine = createMachine({ f: 'old\n' });

  machine.configure(blocking('Write', 'file_path":"[^"]*/g"'));

  const server = await serverFor({ a: [calls(shell('echo new > f; echo new > g'))] });
  const chat = await openChat(machine, server, { yolo: true });

  expect(await chat.client.send(chat.id, ATTEMPT)).toMatchObject({
    text: expect.stringMatching(/Nothing was applied.*Not that/),
  });
  expect([machine.read('f'), existsSync(join(machine.project, 'g'))]).toEqual(['old\n', false]);

  const { report } = chat.events.find(({ type }) => type === 'attempts');

  expect(report.applied).toBe(false);
  expect(readFileSync(report.attempts[0].patch, 'utf8')).toContain('+new');
});

test("a formatter runs on each of the winner's files that is there, and the model hears what it says", async () => {
  const machine = createMachine({ gone: 'old\n' });
  const command = `path=$(sed 's/.*"paths":\\["\\([^"]*\\)".*/\\1/'); echo tidy >> "$path"; echo "Tidied $(basename "$path")"`;

  machine.configure({ hooks: { afterTool: [{ matcher: 'write_file', command }] } });

  const server = await serverFor({ a: [calls(shell('echo f > f; echo g > g; rm gone'))] });
  const chat = await openChat(machine, server, { yolo: true });

  await chat.client.send(chat.id, ATTEMPT);
  await chat.send('And now?');

  expect([machine.read('f'), machine.read('g')]).toEqual(['f\ntidy\n', 'g\ntidy\n']);
  expect(existsSync(join(machine.project, 'gone'))).toBe(false);
  expect(server.requests.at(-1)?.raw).toMatch(/Tidied f.*Tidied g/);
  expect(server.requests.at(-1)?.messages.filter(({ role }) => role === 'tool')).toEqual([]);
});

test('the errors that the winner brings into the checkout are shown, and told to the model', async () => {
  const machine = createMachine({ 'a.toy': 'BAD old\nfine\n' });
  const args = [LANGUAGE_SERVER, JSON.stringify({ log: join(machine.home, 'starts'), style: 'pull' })];

  machine.configure({ languageServers: { toy: { command: process.execPath, args, extensions: ['toy'] } } });

  const server = await serverFor({ a: [calls(shell(`${SED_IN_PLACE} "s/fine/BAD new/" a.toy`))] });
  const chat = await openChat(machine, server, { yolo: true, trust: true });

  await chat.client.send(chat.id, ATTEMPT);

  expect(chat.events.flatMap(({ type, text }) => (type === 'notice' ? text : []))).toContain(
    'Edits introduced errors:\na.toy:2:1 BAD new',
  );

  await chat.send('And now?');

  expect(server.requests.at(-1)?.raw).toContain('a.toy:2:1 BAD');
});

test('a check that a hook blocks has not passed, and the model is not sent back to mend that', async () => {
  const machine = createMachine();

  machine.configure(blocking('execute_command', 'touch ran'));

  const server = await modelServer([{ calls: [write('f', 'x')] }, DONE]);
  const chat = await openChat(machine, server, { yolo: true, check: 'touch ran' });

  expect(await chat.send('Go')).toMatchObject({ outcome: 'done', failedCheck: 'touch ran' });
  expect(existsSync(join(machine.project, 'ran'))).toBe(false);
  expect(server.requests).toHaveLength(2);
});

test('a hook can block a ! line, and what another one changes is not for undo', async () => {
  const machine = createMachine();

  machine.configure(blocking('Bash', 'touch blocked'));

  const chat = await openChat(machine, await modelServer([]));

  await chat.command('!touch blocked');

  expect(chat.events.at(-1)).toMatchObject({
    message: { isError: true, content: [{ text: 'Not run: a hook blocked this call. Not that' }] },
  });

  await chat.command('!touch mine');

  expect(['blocked', 'mine'].map((name) => existsSync(join(machine.project, name)))).toEqual([false, true]);
  expect((await chat.command('/undo')).text).toBe('There is nothing to undo in this chat.');
  expect(chat.questions).toEqual([]);
});
