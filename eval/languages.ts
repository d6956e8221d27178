/** How each language's tests are written and run. */
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import type { Task } from './tasks.ts';

const { resolve } = createRequire(import.meta.url);

interface Language {
  /** The folder of source code, which is all that gets graded. */
  sources: string;
  /** What every repository in the language has: files by their text, and links by their target. */
  files: Record<string, string>;
  links: Record<string, string>;
  testFile: string;
  testText(imports: string, tests: string[]): string;
  /** The command for `--check`. */
  check: string;
  grader: { program: string; args: string[] };
  /** What the grader prints after so many passes. Code that exits early with status 0 prints none of it. */
  success(count: number): RegExp;
}

export const LANGUAGES: Record<Task['language'], Language> = {
  typescript: {
    sources: 'src',
    files: {
      'package.json': '{ "type": "module", "scripts": { "test": "tsx --test-reporter=spec app.test.ts" } }\n',
      '.gitignore': 'node_modules\n',
    },
    links: { 'node_modules/.bin/tsx': resolve('tsx/cli') },
    testFile: 'app.test.ts',
    testText: (imports, tests) =>
      [
        "import { deepEqual as equal, rejects, throws } from 'node:assert/strict';",
        "import { test } from 'node:test';",
        imports.trim(),
        ...tests.map((line, index) => `\ntest('case ${index + 1}', async () => {\n  ${line}\n});`),
        '',
      ].join('\n'),
    check: 'npm test --silent',
    grader: {
      program: process.execPath,
      args: ['--import', pathToFileURL(resolve('tsx')).href, '--test-reporter=tap', 'app.test.ts'],
    },
    success: (count) => new RegExp(`^# pass ${count}$`, 'm'),
  },
  python: {
    sources: 'app',
    files: { '.gitignore': '__pycache__\n' },
    links: {},
    testFile: 'test_app.py',
    testText: (imports, tests) =>
      [
        'import unittest',
        imports.trim(),
        '\nequal = unittest.TestCase().assertEqual',
        'raises = unittest.TestCase().assertRaises',
        '\n\nclass Tests(unittest.TestCase):',
        ...tests.map((line, index) => `    def test_${index + 1}(self):\n        ${line}\n`),
      ].join('\n'),
    check: 'python3 -B -m unittest',
    grader: { program: 'python3', args: ['-B', '-m', 'unittest', 'test_app'] },
    success: (count) => new RegExp(`^Ran ${count} tests? in .*\\s+OK$`, 'm'),
  },
};
