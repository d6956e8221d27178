/** Real language servers, against a scripted model. */
import { mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from 'vitest';
import { converse } from '../features/diagnostics/conversation.ts';
import { patch, read, shell, write } from '../support/calls.ts';
import { createMachine } from '../support/machine.ts';
import { processesIn } from '../support/processes.ts';
import { cached, run } from './supplies.ts';

const PACKAGES = ['typescript-language-server@5.1.3', 'typescript@5.9.3', 'pyright@1.1.414'];
const OWN_TSC = fileURLToPath(new URL('../../node_modules/typescript/bin/tsc', import.meta.url));

let programs: string | undefined;

beforeAll(async () => {
  try {
    const folder = await cached(PACKAGES.join('+'), (prefix) =>
      run('npm', ['install', '--prefix', prefix, '--no-audit', '--no-fund', '--ignore-scripts', ...PACKAGES]),
    );

    programs = join(folder, 'node_modules', '.bin');
  } catch (error) {
    if (process.env.BANANA_REQUIRE_LIVE === '1') {
      throw error;
    }
  }
});

const TYPESCRIPT = {
  files: {
    'tsconfig.json': '{"compilerOptions": {"strict": true, "lib": ["es5"], "types": []}}',
    'sum.ts': 'export function sum(a: number) {\n  return a;\n}\nconst old: number = "old";\n',
    'main.ts': 'import { sum } from "./sum";\nsum(1);\n',
  },
  breaking: [read('main.ts'), patch('sum.ts', '(a: number) {', '(a: number, b: number) {\n  missing();')],
  expected: [/^sum\.ts:2:3 Cannot find name 'missing'/, /^main\.ts:2:1 Expected 2 arguments/],
  harmless: [
    shell('echo "export const made = 1;" > made.ts'),
    patch('main.ts', 'import { sum }', 'import { made } from "./made";\nmade.toFixed();\nimport { sum }'),
  ],
  bySed: 'sed -i "s/= 1/: number = true/" made.ts',
  creating: write('new.ts', 'export const text: string = 1;\n'),
};

const PYTHON = {
  files: {
    'total.py': 'def total(a: int):\n    return a\nold: int = "old"\n',
    'main.py': 'from total import total\ntotal(1)\n',
  },
  breaking: [read('main.py'), patch('total.py', '(a: int):', '(a: int, b: int):\n    missing()')],
  expected: [/^total\.py:2:5 "missing" is not defined/, /^main\.py:2:1 Argument missing for parameter "b"/],
  harmless: [
    shell('echo "made = 1" > made.py'),
    patch('main.py', 'from total', 'from made import made\nprint(made)\nfrom total'),
  ],
  bySed: 'sed -i "s/= 1/: int = None/" made.py',
  creating: write('new.py', 'text: str = 1\n'),
};

test.for([
  ['typescript-language-server', TYPESCRIPT],
  ['tsc', TYPESCRIPT],
  ['pyright-langserver', PYTHON],
] as const)(
  '%s reports what edits broke and nothing else, and ends with the chat',
  async ([name, sample], { skip }) => {
    skip(programs === undefined, 'npm could not install the language servers');

    const machine = createMachine(sample.files);
    const folder = join(machine.project, 'node_modules', '.bin');

    mkdirSync(folder, { recursive: true });
    symlinkSync(name === 'tsc' ? OWN_TSC : join(programs ?? '', name), join(folder, name));

    const chat = await converse(machine, {
      env: { BANANA_FIND_LANGUAGE_SERVERS: '', PATH: [programs, machine.env.PATH].join(delimiter) },
    });
    const errors = await chat.errorsAfter(...sample.breaking);

    expect((await chat.command('/diagnostics')).text).toContain(`node_modules/.bin/${name}, running`);
    expect(errors.toSorted().reverse()).toEqual(
      sample.expected.map((pattern) => expect.stringMatching(pattern)),
    );
    expect(await chat.errorsAfter(...sample.harmless)).toEqual([]);
    expect(await chat.errorsAfter(sample.creating)).toEqual([expect.stringMatching(/^new\.\w+:1:\d+ Type /)]);

    expect(await chat.errorsAfter(shell(sample.bySed))).toEqual([expect.stringMatching(/^made\.\w+:1:\d+ /)]);

    // pyright looks for a module on the disk, so it cannot be shown a deleted one.
    if (sample === TYPESCRIPT) {
      expect(await chat.errorsAfter(shell('rm made.ts'))).toEqual([
        expect.stringMatching(/^main\.ts:1:.*made/),
      ]);
    }

    await chat.client.close();

    if (process.platform === 'linux') {
      expect(processesIn(machine.project)).toEqual([]);
    }
  },
);
