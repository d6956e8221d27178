/** The same behaviours through every front end. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { resultsSent, write } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { ModelServer, Script } from '../../support/model-server/index.ts';
import { acp } from './drivers/acp.ts';
import { api } from './drivers/api.ts';
import { library } from './drivers/library.ts';
import { run, stdio } from './drivers/lines.ts';
import { terminalChat } from './drivers/terminal.ts';

const FRONT_ENDS = Object.entries({ library, 'terminal chat': terminalChat, run, ACP: acp, API: api, stdio });
const WRITE = { calls: [write('note.txt', 'hello\n')] };

const textsSent = (server: ModelServer) => server.requests.at(-1)?.messages.map(({ text }) => text);

describe.each(FRONT_ENDS)('%s', (_name, driver) => {
  async function open(script: Script, approves?: boolean) {
    const setting = { machine: createMachine(), server: await modelServer(script), approves };
    const isWritten = () => existsSync(join(setting.machine.project, 'note.txt'));

    return { ...setting, isWritten, chat: await driver(setting) };
  }

  test('a reply is shown, and a later start resumes the chat', async () => {
    const { machine, server, chat } = await open([{ text: '안녕, noted.' }, { text: 'It is teal.' }]);

    expect(await chat.send('The colour is 청록')).toBe('done');
    expect(chat.shown()).toContain('안녕, noted.');

    const resumed = await driver({ machine, server, resume: await chat.close() });

    expect(await resumed.send('Which colour')).toBe('done');
    expect(textsSent(server)).toEqual(['The colour is 청록', '안녕, noted.', 'Which colour']);

    if (driver === run) {
      // Its output is that of one turn.
      expect(resumed.shown()).toBe('It is teal.');
    } else {
      expect(resumed.history).toMatch(/The colour is 청록.*안녕, noted\./s);
    }
  });

  test('an approved call runs', async () => {
    const { machine, chat } = await open([WRITE, { text: 'Written.' }], true);

    expect(await chat.send('Write it')).toBe('done');
    expect(chat.asked()).toEqual([expect.stringContaining('note.txt')]);
    expect(machine.read('note.txt')).toBe('hello\n');
  });

  test('a denied call does not run, and the model is told and goes on', async () => {
    const { server, chat, isWritten } = await open([WRITE, { text: 'Left alone.' }], false);

    expect(await chat.send('Write it')).toBe('done');
    expect(chat.asked()).toHaveLength(1);
    expect(isWritten()).toBe(false);
    expect(resultsSent(server)).toEqual([expect.stringMatching(/^Not run: .*denied/)]);
    expect(chat.shown()).toContain('Left alone.');
  });

  test('cancelling ends the request, keeps what was shown, and leaves no approval open', async () => {
    const { server, chat, isWritten } = await open([
      { text: 'Half a thought', stall: 'mid_stream' },
      WRITE,
      { text: 'Fine.' },
    ]);
    const streaming = chat.send('Think');

    await expect.poll(chat.shown).toContain('Half a thought');
    await chat.cancel();
    expect(await streaming).toBe('cancelled');
    await expect.poll(() => server.requests[0]?.abandoned).toBe(true);

    const asking = chat.send('Write it');

    await expect.poll(chat.asked).toHaveLength(1);

    if (driver === run) {
      // It never waits for an answer: without --auto-approve, it denies at once.
      expect(await asking).toBe('done');
    } else {
      await chat.cancel();
      expect(await asking).toBe('cancelled');
      expect(await chat.send('Go on')).toBe('done');
    }

    expect(isWritten()).toBe(false);
    expect(textsSent(server)).toContain('Half a thought');
    expect(resultsSent(server)).toEqual([expect.stringMatching(/^Not run/)]);
  });

  test("a provider's failure is shown with its cause, and the chat goes on", async () => {
    const { server, chat } = await open([
      { fail: { status: 400, message: 'No such thing' } },
      { text: 'Fine.' },
    ]);

    expect(await chat.send('First')).toBe('failed');
    expect(chat.shown()).toContain('No such thing');
    expect(await chat.send('Second')).toBe('done');
    expect(textsSent(server)).toEqual(['First', 'Second']);
  });
});

test('one chat passes through every front end, and each request extends the last', async () => {
  const machine = createMachine();
  const server = await modelServer(({ messages }) => ({ text: `Heard ${messages.at(-1)?.text}` }));
  let resume: string | undefined;

  for (const [name, driver] of FRONT_ENDS) {
    const chat = await driver({ machine, server, resume });

    expect(await chat.send(`From ${name}`)).toBe('done');
    resume = await chat.close();
  }

  expect(textsSent(server)?.filter((text) => text.startsWith('From'))).toEqual(
    FRONT_ENDS.map(([name]) => `From ${name}`),
  );

  for (const [index, earlier] of server.requests.slice(0, -1).entries()) {
    const later = server.requests[index + 1];

    expect(later?.system).toBe(earlier.system);
    expect(later?.messages.slice(0, earlier.messages.length)).toEqual(earlier.messages);
  }
});
