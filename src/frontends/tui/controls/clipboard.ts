import { startProgram } from '../../../platform/programs.ts';
import type { Environment } from '../../../protocol/host.ts';
import type { Theme } from '../display/theme.ts';

const PROGRAM_TIMEOUT_MS = 3000;

/** Over SSH there are none: they would fill the clipboard of the wrong machine. */
function clipboardPrograms(env: Environment): string[][] {
  if (env.SSH_CONNECTION || env.SSH_TTY) {
    return [];
  }

  return [
    ...(process.platform === 'darwin' ? [['pbcopy']] : []),
    ...(process.platform === 'win32' || env.WSL_DISTRO_NAME ? [['clip.exe']] : []),
    ...(env.WAYLAND_DISPLAY ? [['wl-copy']] : []),
    ...(env.DISPLAY
      ? [
          ['xclip', '-selection', 'clipboard'],
          ['xsel', '--clipboard', '--input'],
        ]
      : []),
  ];
}

function pipeTo([program = '', ...args]: string[], text: string, env: Environment): Promise<boolean> {
  return new Promise((resolve) => {
    const child = startProgram(program, args, {
      env,
      stdio: ['pipe', 'ignore', 'ignore'],
      timeout: PROGRAM_TIMEOUT_MS,
    });

    child.on('error', () => resolve(false)).on('exit', (code) => resolve(code === 0));
    child.stdin?.end(text, program === 'clip.exe' ? 'utf16le' : 'utf8');
  });
}

/** Returns what was done, in words. A terminal never says whether it obeyed, so that is not claimed. */
export async function copyToClipboard(
  text: string,
  { env, say }: Theme,
  write: (sequence: string) => void,
): Promise<string> {
  for (const program of clipboardPrograms(env)) {
    if (await pipeTo(program, text, env)) {
      return say('Copied to the clipboard.');
    }
  }

  if (env.TERM === 'dumb') {
    return say('Nothing was copied: no clipboard program worked. /export writes a file instead.');
  }

  write(`\x1b]52;c;${Buffer.from(text).toString('base64')}\x07`);

  return say(
    'Asked the terminal to copy it. If nothing pastes, allow clipboard access there or use /export.',
  );
}
