/** Records the microphone as a 16 kHz mono WAV, with whichever program is installed. */

import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Say } from '../../i18n/language.ts';
import { findProgram, searchFolders } from '../../platform/paths.ts';
import { IS_WINDOWS } from '../../platform/windows/names.ts';
import { BananaError } from '../../protocol/errors.ts';
import type { Environment } from '../../protocol/host.ts';
import { isSuccess } from '../../workspace/processes/command.ts';
import { tailOf } from '../../workspace/processes/plain-text.ts';
import { runTrustedCommand } from '../../workspace/processes/trusted-command.ts';
import type { Audio } from './transcribe.ts';

/** 19 MB, which is within what can be sent. */
const MAX_RECORDING_MS = 10 * 60_000;
const WAV_HEADER_BYTES = 44;
const MAX_CAUSE_CHARACTERS = 600;
const FILE_NAME = 'recording.wav';

const FFMPEG_INPUT = process.platform === 'darwin' ? '-f avfoundation -i :default' : '-f alsa -i default';

/** Each finishes its file on SIGTERM. */
const RECORDERS = [
  { program: 'rec', flags: '-q -r 16000 -c 1 -b 16' },
  { program: 'arecord', flags: '-q -f S16_LE -r 16000 -c 1 -t wav' },
  { program: 'ffmpeg', flags: `-nostdin -loglevel error ${FFMPEG_INPUT} -ar 16000 -ac 1` },
];

/** Records until `stop` aborts. */
type Recorder = (stop: AbortSignal) => Promise<Audio>;

export function findRecorder(env: Environment, say: Say): Recorder {
  // There a recorder can only be killed, which loses the end of its file.
  if (IS_WINDOWS) {
    throw new BananaError(
      'unsupported',
      say('Recording does not work on Windows. Give a file: /voice note.wav'),
    );
  }

  const recorder = RECORDERS.find(({ program }) => findProgram(program, searchFolders(env)));

  if (!recorder) {
    throw new BananaError(
      'not_installed',
      say('No recorder is installed. Install sox, alsa-utils or ffmpeg, or give a file: /voice note.wav'),
    );
  }

  const { program, flags } = recorder;

  return async (stop): Promise<Audio> => {
    const folder = await mkdtemp(join(tmpdir(), 'banana-voice-'));

    try {
      const { ending, stderr } = await runTrustedCommand({
        command: `exec ${program} ${flags} ${FILE_NAME}`,
        cwd: folder,
        env,
        timeoutMs: MAX_RECORDING_MS,
        signal: stop,
      });
      const bytes = await readFile(join(folder, FILE_NAME)).catch(() => Buffer.alloc(0));
      const hasCrashed = ending.kind === 'signal' || (ending.kind === 'exit' && !isSuccess(ending));

      if (hasCrashed || bytes.length <= WAV_HEADER_BYTES) {
        const cause = tailOf(stderr, MAX_CAUSE_CHARACTERS);

        throw new BananaError(
          'start_failed',
          say('{0} could not record. Check the microphone. {1}', program, cause).trim(),
        );
      }

      return { name: FILE_NAME, bytes };
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  };
}
