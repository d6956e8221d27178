import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import photon from '@silvia-odwyer/photon-node';
import { expect, test } from 'vitest';
import { temporaryDirectory, writeFiles } from '../../../support/machine.ts';
import { openChat } from '../open-chat.ts';

/** A red and a blue pixel, as Windows gives a screenshot: 32 bits with masks, and zero where alpha would be. */
const BMP = Buffer.from(
  '424d4a0000000000000042000000' +
    '28000000020000000100000001002000030000000800000000000000000000000000000000000000' +
    '0000ff0000ff0000ff000000' +
    '0000ff00ff000000',
  'hex',
);

test.each([
  ['wl-paste', 'WAYLAND_DISPLAY'],
  ['xclip', 'DISPLAY'],
])('a BMP from %s is attached as a PNG, and a damaged one is named', async (program, variable) => {
  const programs = temporaryDirectory();
  const env = { PATH: `${programs}:${process.env.PATH}`, [variable]: 'none', TMPDIR: programs };

  writeFiles(programs, {
    [program]: `#!/bin/sh\ncase "$*" in *image/bmp*) cat '${programs}/image';; *) exit 1;; esac`,
    osascript: '#!/bin/sh\nexit 1',
    image: BMP.subarray(0, 20),
  });
  chmodSync(join(programs, program), 0o755);
  chmodSync(join(programs, 'osascript'), 0o755);

  const { terminal, server } = await openChat(() => ({ text: 'Heard.' }), { env });

  terminal.type('\x16');
  await terminal.waitFor('could not be converted');
  writeFiles(programs, { image: BMP });
  terminal.type('\x16');
  await terminal.waitFor('clipboard.png');
  terminal.send('');
  await terminal.waitFor('Heard.');

  const [, base64] = /data:image\/png;base64,([^"]+)/.exec(server.requests[0].raw);

  expect([...photon.PhotonImage.new_from_base64(base64).get_raw_pixels()]).toEqual([
    255, 0, 0, 255, 0, 0, 255, 255,
  ]);
});
