/** Speech from espeak-ng, heard by a real whisper.cpp server, through the built program. */
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { serverFlags } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { startTerminal } from '../support/terminal.ts';
import { run, Unobtainable } from './supplies.ts';
import { startWhisper } from './whisper.ts';

const SENTENCE = 'Please open the window and close the door.';
const PATIENCE = { timeout: 5 * 60_000, interval: 200 };

async function speakAndListen(path: string) {
  await run('espeak-ng', ['-v', 'en-us', '-s', '140', '-w', path, SENTENCE]).catch((error) => {
    throw new Unobtainable(`espeak-ng could not run: ${error.message}`);
  });

  return startWhisper();
}

test('a spoken sentence reaches the model as text, and a file that holds no audio is reported', async ({
  skip,
}) => {
  const machine = createMachine({ 'text.wav': 'This is no audio.' });
  const whisper = await speakAndListen(join(machine.project, 'speech.wav')).catch((error) => {
    if (!(error instanceof Unobtainable) || process.env.BANANA_REQUIRE_LIVE === '1') {
      throw error;
    }

    return skip(error.message);
  });

  onTestFinished(whisper.stop);
  machine.configure({ voice: { baseUrl: `${whisper.url}/inference` } });

  const server = await modelServer([{ text: 'Understood.' }]);
  const terminal = startTerminal(machine, serverFlags(server));
  const waitFor = (expected: string | RegExp) => expect.poll(terminal.text, PATIENCE).toMatch(expected);

  await waitFor('scripted');
  terminal.send('/voice text.wav');
  await waitFor(/Transcription failed/);
  terminal.send('/voice speech.wav');
  await waitFor(/\/voice speech\.wav.*(Understood|failed|No speech)/s);

  expect(server.requests[0]?.messages.at(-1).text).toMatch(/open the window,? and close the door/i);
});
