import { mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Say } from '../../../i18n/language.ts';
import { runProgram } from '../../../platform/programs.ts';
import type { Environment } from '../../../protocol/host.ts';

const TIMEOUT_MS = 5000;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;
const PNG_SIGNATURE = '89504e47';
/** Asked for an image, some owners of the clipboard answer with their text. */
const IMAGE_SIGNATURE = /^(?:89504e47|424d|ffd8ff|52494646|47494638|49492a00|4d4d002a)/;
/** A Windows screenshot reaches WSL only as BMP. */
const IMAGE_TYPES = ['image/png', 'image/bmp', 'image/jpeg', 'image/webp', 'image/gif', 'image/tiff'];

type Reader = [program: string, ...args: string[]];

function readersFor(env: Environment): Reader[] {
  const readers = IMAGE_TYPES.flatMap((type): [unknown, Reader][] => [
    [env.WAYLAND_DISPLAY, ['wl-paste', '--type', type]],
    [env.DISPLAY, ['xclip', '-selection', 'clipboard', '-target', type, '-out']],
  ]);

  readers.push([process.platform === 'darwin', ['osascript', '-e', 'the clipboard as «class PNGf»']]);

  return readers.filter(([applies]) => applies).map(([, reader]) => reader);
}

async function toPng(bytes: Buffer): Promise<Buffer> {
  const { default: photon } = await import('@silvia-odwyer/photon-node');
  const image = photon.PhotonImage.new_from_byteslice(bytes);

  try {
    return Buffer.from(image.get_bytes());
  } finally {
    image.free();
  }
}

async function readImage([program, ...args]: Reader, env: Environment): Promise<Buffer | undefined> {
  const { stdout, code } = await runProgram(program, args, {
    env,
    timeoutMs: TIMEOUT_MS,
    maxBytes: MAX_OUTPUT_BYTES,
  });
  // AppleScript prints the bytes in hexadecimal.
  const bytes =
    program === 'osascript' ? Buffer.from(/PNGf(\w+)/.exec(stdout.toString())?.[1] ?? '', 'hex') : stdout;

  return code === 0 && IMAGE_SIGNATURE.test(bytes.toString('hex', 0, 4)) ? bytes : undefined;
}

/** Saves the clipboard's image in a private temporary directory, and returns its path. */
export async function saveClipboardImage(env: Environment, say: Say): Promise<string> {
  for (const reader of readersFor(env)) {
    const bytes = await readImage(reader, env).catch(() => undefined);

    if (bytes) {
      const png =
        bytes.toString('hex', 0, 4) === PNG_SIGNATURE
          ? bytes
          : await toPng(bytes).catch(() => {
              throw new Error(
                say(
                  'The image on the clipboard could not be converted. Save it as a PNG and mention the file.',
                ),
              );
            });
      const path = join(await mkdtemp(join(tmpdir(), 'banana-')), 'clipboard.png');

      await writeFile(path, png, { mode: 0o600 });

      return path;
    }
  }

  throw new Error(say('No image was found on the clipboard. On Linux, reading one needs wl-paste or xclip.'));
}
