import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { temporaryDirectory } from '../support/machine.ts';

const CAPTURE = new URL('../../src/workspace/processes/output-capture.ts', import.meta.url).href;
const SCRIPT = `
  const { OutputCapture } = await import(${JSON.stringify(CAPTURE)});
  const capture = new OutputCapture(process.argv[1] + '/output/chat');

  for (let count = 0; count < 40; count++) capture.add(Buffer.alloc(65536, 'line\\n'));

  console.log(capture.finish().match(/\\[Middle.*/)[0], capture.savedPath);`;
const ON_SMALL_DISK =
  'mount -t tmpfs -o size=1m none "$1" && node --import tsx --input-type=module -e "$2" "$1" && find "$1" -type f';

test.skipIf(spawnSync('unshare', ['-rm', 'true']).status !== 0)(
  'when the disk fills while long output is saved, the part that was written is removed',
  () => {
    const args = ['-rm', 'sh', '-c', ON_SMALL_DISK, 'sh', temporaryDirectory(), SCRIPT];

    expect(spawnSync('unshare', args, { encoding: 'utf8' }).stdout).toMatch(
      /^\[Middle left out.*could not be saved \(ENOSPC.*\] undefined\n$/,
    );
  },
);
