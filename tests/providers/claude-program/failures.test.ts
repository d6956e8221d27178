import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { textOf } from '../../../src/protocol/messages.ts';
import { fakeProgram } from './program.ts';

function failed(error: string, result: string, api_error_status: number | null) {
  return [
    { type: 'assistant', error, message: { content: [{ type: 'text', text: result }] } },
    { type: 'result', subtype: 'success', is_error: true, result, api_error_status },
  ];
}

function retry(attempt: number, error: string, error_status: number, more = {}) {
  return { type: 'system', subtype: 'api_retry', attempt, retry_delay_ms: 533, error, error_status, ...more };
}

const LIMIT = { type: 'rate_limit_event', rate_limit_info: { status: 'rejected', resetsAt: 1_813_000_000 } };

test.each([
  ['auth', /Not logged in.*claude auth login/, failed('authentication_failed', 'Not logged in', null)],
  ['auth', /401.*claude auth login/, [1, 2].map((attempt) => retry(attempt, 'authentication_failed', 401))],
  ['quota', /Credit balance/, failed('billing_error', 'Credit balance is too low', 400)],
  ['quota', /try again at .*2027/, [LIMIT, ...failed('rate_limit', 'Limit reached', 429)]],
  ['quota', /at .*2027/, [retry(1, 'rate_limit', 429, { usage_limit: { resets_at: 1_813_000_000 } })]],
  ['unavailable', /slow down\. Try again later/, failed('rate_limit', 'Rejected (429)\n slow down.', 429)],
  ['context_overflow', /start a new one/, failed('invalid_request', 'Prompt is too long', 400)],
  ['rejected', /model's name/, failed('model_not_found', 'No such model', 404)],
  ['unavailable', /reported: Broke/, [{ type: 'result', is_error: true, errors: ['Broke'] }]],
  ['unavailable', /without streaming/, [{ type: 'assistant', message: { content: [] } }]],
])('a failure is one line with the code %s: %s', async (code, words, lines) => {
  const program = fakeProgram([{ lines, stalls: true }, { text: 'Back.' }]);
  const error = await program.say('Go.').catch((thrown) => thrown);

  expect(error).toMatchObject({ code, message: expect.stringMatching(words) });
  expect(error.message).not.toContain('\n');
  expect(textOf((await program.say('Again.')).message)).toBe('Back.');
  expect(program.lastSaid()).toBe('Go.Again.');
});

test("the program's own retries are announced", async () => {
  const { events } = await fakeProgram([{ lines: [retry(1, 'overloaded', 529)], text: 'Hi.' }]).say('Go.');

  expect(events).toEqual([
    { type: 'retry', attempt: 1, reason: 'claude reported: overloaded (529)', delayMs: 533 },
    { type: 'text_delta', text: 'Hi.' },
  ]);
});

test('a crash gives its exit code and last words, without the key', async () => {
  const crash = 'panic:\n\u001b bad dummy-key-value';
  const program = fakeProgram([{ text: 'Half', crash }], { connection: { apiKey: 'dummy-key-value' } });

  await expect(program.say('Go.')).rejects.toMatchObject({
    code: 'unavailable',
    message: 'claude stopped with exit code 3: panic: bad [hidden]. Send another message to start it again.',
  });
});

test('a program that stays silent is given up', async () => {
  const program = fakeProgram(Array(3).fill({ stalls: true }), { connection: { silenceTimeoutMs: 200 } });

  await expect(program.say('Go.')).rejects.toThrow(/sent nothing for 0.2 s.*Tried 3 times/);
});

test.each([
  [
    'is not installed',
    /"claude" was not found.*BANANA_CLAUDE_CLI_BIN/,
    { env: { BANANA_CLAUDE_CLI_BIN: '' } },
  ],
  ['is not executable', /could not be run \(EACCES\)/, { env: { BANANA_CLAUDE_CLI_BIN: '~/quirks.json' } }],
  ['does not take our tools', /did not take Banana's tools/, { quirks: { refusesTools: true } }],
])('it is a fault of the set-up when the program %s', async (_, words, options) => {
  await expect(fakeProgram([{ text: 'Hi.' }], options).say('Go.')).rejects.toMatchObject({
    code: 'config',
    message: expect.stringMatching(words),
  });
});

test('an unknown effort is refused before the program gets it', async () => {
  const program = fakeProgram([{ text: 'Hi.' }], { connection: { effort: 'huge' } });

  await expect(program.say('Go.')).rejects.toMatchObject({
    code: 'invalid_input',
    message: expect.stringMatching(/"huge" is not an effort level/),
  });
});

test.each([
  ['BANYA_CLAUDE_CLI_BIN', 'other', { BANYA_CLAUDE_CLI_BIN: '~/other' }],
  ['PATH', 'claude', {}],
])('the program is also found through %s', async (_, name, env) => {
  const program = fakeProgram([{ text: 'Hi.' }], { env: { BANANA_CLAUDE_CLI_BIN: undefined, ...env } });

  symlinkSync('fake claude', join(program.home, name));

  expect(textOf((await program.say('Go.')).message)).toBe('Hi.');
});
