import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createByteReader } from '../../../src/agent/log/files.ts';
import { temporaryDirectory } from '../../support/machine.ts';

test('one reader gives each file whole and with nothing of the one before, whatever their sizes', () => {
  const path = join(temporaryDirectory(), 'chat.jsonl');
  const read = createByteReader();

  for (const size of [10, 65_536, 65_537, 1_000_000, 3, 0]) {
    const content = Buffer.alloc(size, `${size} bytes`);

    writeFileSync(path, content);

    expect(read(path).equals(content)).toBe(true);
  }
});
