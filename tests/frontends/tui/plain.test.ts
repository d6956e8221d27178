import { expect, test } from 'vitest';
import { Theme } from '../../../src/frontends/tui/display/theme.ts';
import { Narrator } from '../../../src/frontends/tui/plain/narrator.ts';
import { plainQuestion } from '../../../src/frontends/tui/plain/questions.ts';
import { sayInEnglish } from '../../../src/i18n/language.ts';
import { resultsSent, serverFlags } from '../../support/calls.ts';
import { createMachine } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Script } from '../../support/model-server/index.ts';
import { KEYS, startTerminal } from '../../support/terminal.ts';
import { runs } from './open-chat.ts';

const DUMB = { TERM: 'dumb' };
const READY = /Mode: agent\.\n>$/;

async function openPlain(script: Script, env: Record<string, string> = DUMB, config = {}) {
  const machine = createMachine();
  const server = await modelServer(script);

  machine.configure(config);

  const terminal = startTerminal(machine, serverFlags(server), { env });

  await terminal.waitFor(READY);

  return { terminal, server, machine };
}

test.each([DUMB, { BANANA_PLAIN: '1' }])(
  'with %o a turn and its approval are lines with no escape code',
  async (env) => {
    const { terminal } = await openPlain(
      [runs(String.raw`printf 'a\033[2Jb' | tee out`), { text: '안녕\x1b[5A.\nBye.' }],
      env,
    );

    terminal.send('go');
    await terminal.waitFor(/tee out\n.*y: Allow Once.*n: Deny\n.*\n>$/s);
    terminal.send('maybe');
    await terminal.waitFor(/> maybe\nType a letter.*\n>$/);
    terminal.send('y');
    await terminal.waitFor(/Done: Exit code 0\n {2}ab\nBanana: 안녕\.\n {2}Bye\.\nReceipt.*\n>$/s);

    // The first code is the test shell's own report.
    expect(terminal.output().split('\x1b')).toHaveLength(2);

    terminal.type(KEYS.ctrlD);
    expect(await terminal.exit()).toEqual({ code: 0, restored: true });
    expect(terminal.text()).toMatch(/banana --resume \S+$/);
  },
);

test('the setting turns plain mode on, and nothing is redrawn from then on', async () => {
  const { terminal, server } = await openPlain([{ text: 'Hello.' }], {}, { plainScreen: true });

  terminal.send('hi');
  await terminal.waitFor(/Banana: Hello\.\n>$/);

  expect(terminal.output().split('/help lists')[1]).not.toContain('\x1b');
  expect(server.requests[0]?.messages.at(-1)?.text).toBe('hi');
});

test('a denial carries its reason, and pasted lines are one message', async () => {
  const { terminal, server } = await openPlain([runs('touch a'), { text: 'Fine.' }]);

  terminal.type('one\rtwo\r');
  await terminal.waitFor('n: Deny');
  terminal.send('n use b instead');
  await terminal.waitFor('Banana: Fine.');

  expect(server.requests[0]?.messages.at(-1)?.text).toBe('one\ntwo');
  expect(resultsSent(server)[0]).toContain('use b instead');
});

test('Ctrl+C interrupts a turn, then warns, then exits', async () => {
  const { terminal } = await openPlain([{ text: 'Half\n', stall: 'mid_stream' }]);

  terminal.send('go');
  await terminal.waitFor('Banana: Half');
  process.kill(terminal.pid(), 'SIGINT');
  await terminal.waitFor(/Interrupted\.\n>$/);
  process.kill(terminal.pid(), 'SIGINT');
  await terminal.waitFor('Press Ctrl+C again to exit');
  process.kill(terminal.pid(), 'SIGINT');

  expect(await terminal.exit()).toEqual({ code: 0, restored: true });
});

test('set-up is answered by numbers and lines, and the key is never shown', async () => {
  const server = await modelServer(() => ({ text: 'Connected.' }), {
    apiKey: 'sk-secret',
    models: ['one', 'two'],
  });
  const terminal = startTerminal(createMachine(), [], { env: DUMB, columns: 200 });

  async function pick(label: string) {
    const option = new RegExp(`^(\\d+)\\. ${label}`, 'm');

    await terminal.waitFor(option);
    terminal.send(option.exec(terminal.text())?.[1] ?? '');
  }

  await pick('OpenAI-compatible server');
  await terminal.waitFor('Server address');
  terminal.send(server.url);
  await terminal.waitFor('It is not shown.');
  terminal.send(`sk-secrex${KEYS.backspace}t`);
  await pick('two');
  await pick('No');
  await terminal.waitFor(READY);
  terminal.send('hello');
  await terminal.waitFor('> hello\nWorking. Ctrl+C interrupts.\nBanana: Connected.');

  expect(terminal.output()).not.toContain('sk-secre');
});

test('a checklist switches the numbers that are typed, and refuses one that is not listed', () => {
  const options = ['a', 'b', 'c'].map((value) => ({ value, label: value, checked: value !== 'b' }));
  const { lines, read } = plainQuestion({ id: '1', kind: 'checklist', title: 'Pick', options }, sayInEnglish);

  expect(lines).toEqual(['Pick', '1. a: on', '2. b: off', '3. c: on']);
  expect(['', '1, 2', '4'].map(read)).toEqual([['a', 'c'], ['b', 'c'], undefined]);
});

test('a confirmation takes only yes or no', () => {
  const { read } = plainQuestion({ id: '1', kind: 'confirm', title: 'Sure?' }, sayInEnglish);

  expect(['Y', 'no', '', 'you decide'].map(read)).toEqual([true, false, undefined, undefined]);
});

test('a checklist that is answered is saved', async () => {
  const { terminal } = await openPlain([]);
  const option = /^(\d+)\. .*token.*: off$/im;

  terminal.send('/settings switches');
  await terminal.waitFor(/Type the numbers.*\n>$/);
  terminal.send(option.exec(terminal.text())?.[1] ?? '');
  await terminal.waitFor(/> \d+\n(.+\n)*>$/);
  terminal.send('/settings switches');

  await terminal.waitFor(/^\d+\. .*token.*: on$/im);
});

test.runIf(process.platform === 'linux')('a line that the terminal cut is not sent', async () => {
  const { terminal, server } = await openPlain([{ text: 'Got it.' }]);

  terminal.send(`${'x'.repeat(5000)} but keep the tests`);
  await terminal.waitFor(/cut a line at 4095 bytes/);
  terminal.send('y'.repeat(4000));
  await terminal.waitFor(/Got it/);

  expect(server.requests[0]?.messages.map(({ text }) => text)).toEqual(['y'.repeat(4000)]);
});

/** What is told of two calls that run together, when the second ends first. */
function toldOfCrossedCalls(title: string) {
  const told: string[] = [];
  const narrator = new Narrator(new Theme({}), (text) => told.push(text));
  const events = [
    ...['a', 'b'].flatMap((id) => [
      { type: 'tool_start', call: { id }, display: { title, subject: id } },
      { type: 'tool_running', callId: id },
    ]),
    ...['b', 'a'].map((callId) => ({
      type: 'message',
      message: {
        role: 'tool',
        callId,
        display: { title, subject: callId },
        content: [{ type: 'text', text: `of ${callId}` }],
      },
    })),
    { type: 'turn_end', result: { outcome: 'done' } },
  ];

  for (const event of events) {
    narrator.handle(event, false);
  }

  return told;
}

test('reads are told in the order in which they were asked for, whichever ends first', () => {
  expect(toldOfCrossedCalls('Read File')).toEqual(['Done: Read a, b']);
});

test('a result that does not follow its own call names that call again', () => {
  expect(toldOfCrossedCalls('Ask')).toEqual([
    'Tool: Ask a',
    'Tool: Ask b',
    'Done: of b',
    'Tool: Ask a',
    'Done: of a',
  ]);
});
