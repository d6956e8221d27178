/** A small repository with one failing test, and the replies of a scripted model that repairs it. */
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { patch, read, shell } from './calls.ts';
import type { Reply } from './model-server/index.ts';

const FILES = {
  'package.json': '{ "name": "sample", "type": "module", "scripts": { "test": "node --test" } }\n',
  'median.js': `export function median(numbers) {
  const sorted = [...numbers].sort();

  return sorted[Math.floor(sorted.length / 2)];
}
`,
  'median.test.js': `import assert from 'node:assert';
import test from 'node:test';
import { median } from './median.js';

test('the median of 9, 10 and 100 is 10', () => assert.equal(median([9, 10, 100]), 10));
`,
};

export const REPAIR_SCRIPT: Reply[] = [
  {
    text: 'I will run the tests and find the function.',
    calls: [
      shell('npm test'),
      { name: 'search_files', args: { directory: '.', pattern: 'function median' } },
    ],
  },
  { calls: [read('median.js')] },
  {
    reasoning: 'sort() with no comparator orders numbers as strings.',
    calls: [
      patch('median.js', '.sort()', '.sort((a, b) => a - b)'),
      { name: 'execute_command_in_terminal', args: { command: 'test -t 1 && cat median.js' } },
      shell('npm test'),
    ],
  },
  { text: '`sort()` compared the numbers as **strings**. `median.js:2` now sorts by value.' },
];

export function writeSampleProject(directory: string) {
  for (const [name, content] of Object.entries(FILES)) {
    writeFileSync(join(directory, name), content);
  }
}
