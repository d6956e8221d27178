import { execFile } from 'node:child_process';
import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Environment } from '../../../protocol/host.ts';
import type { Say } from '../../../protocol/language.ts';

const TIMEOUT_MS = 5000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const PNG_SIGNATURE = '89504e47';

function readersFor(env: Environment): [string, ...string[]][] {
  const readers: [unknown, [string, ...string[]]][] = [
    [env.WAYLAND_DISPLAY, ['wl-paste', '--type', 'image/png']],
    [env.DISPLAY, ['xclip', '-selection', 'clipboard', '-target', 'image/png', '-out']],
    [process.platform === 'darwin', ['osascript', '-e', 'the clipboard as «class PNGf»']],
  ];

  return readers.filter(([applies]) => applies).map(([, reader]) => reader);
}

async function readPng(
  [program, ...args]: [string, ...string[]],
  env: Environment,
): Promise<Buffer | undefined> {
  const options = { env, encoding: 'buffer', timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES } as const;
  const { stdout } = await promisify(execFile)(program, args, options);
  // AppleScript prints the bytes in hexadecimal.
  const bytes =
    program === 'osascript' ? Buffer.from(/PNGf(\w+)/.exec(stdout.toString())?.[1] ?? '', 'hex') : stdout;

  return bytes.toString('hex', 0, 4) === PNG_SIGNATURE ? bytes : undefined;
}

/** Saves the clipboard's image in a private temporary directory, and returns its path. */
export async function saveClipboardImage(env: Environment, say: Say): Promise<string> {
  for (const reader of readersFor(env)) {
    const bytes = await readPng(reader, env).catch(() => undefined);

    if (bytes) {
      const path = join(await mkdtemp(join(tmpdir(), 'banana-')), 'clipboard.png');

      await writeFile(path, bytes, { mode: 0o600 });

      return path;
    }
  }

  throw new Error(say('No image was found on the clipboard. On Linux, reading one needs wl-paste or xclip.'));
}
