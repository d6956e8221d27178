import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import {
  calls,
  contest,
  gitDataOf,
  type Machine,
  resultsOf,
  serverFor,
  worktreesOf,
} from '../features/attempts/stage.ts';
import { committed, DONE } from '../features/review/stage.ts';
import { parseLines, read, serverFlags, shell, write } from '../support/calls.ts';
import { sandboxTest as test } from './sandbox-project.ts';

const BUGGY = 'exports.add = (a, b) => a - b;\n';
const FIXED = 'exports.add = (a, b) => a + b;\n';
const CHECK = 'node --test add.test.js';
const testOf = (assertion: string, from = './add.js') =>
  `const lib = require('${from}');\nrequire('assert').ok(${assertion});\n`;
const SHOWS = testOf('lib.add(1, 2) === 3');
const HIDES = testOf('lib.add(1, 0) === 1');
const hasOverlays = /--overlay/.test(spawnSync('bwrap', ['--help'], { encoding: 'utf8' }).stdout ?? '');

const project = (files = {}) =>
  committed({ 'add.js': BUGGY, '.gitignore': 'node_modules\ndist\n', ...files }, '.');
const fix = (text = SHOWS, check = CHECK) => [
  calls(read('add.js')),
  calls(write('add.js', FIXED), write('add.test.js', text), shell(check)),
];

async function run(machine: Machine, steps, flags: string[] = [], env = {}) {
  const server = await serverFor({ scripted: steps });
  const result = await machine.run(
    ['run', '--yolo', '--prompt', 'Mend it', ...serverFlags(server), ...flags],
    { env },
  );
  const { proof } = parseLines(result.stdout).find(({ data }) => data?.phase === 'receipt').data;
  const told = server.requests.at(-1)?.messages.filter(({ text }) => text.includes('do not show the change'));

  return { ...result, proof, told: told?.length };
}

/** Enough files for the folder to be mounted rather than copied. */
function installMany(machine: Machine) {
  machine.write(
    Object.fromEntries(
      Array.from({ length: 600 }, (_, index) => [`node_modules/@big/dep/${index}.js`, 'old']),
    ),
  );
}

test('a fix whose test fails without it is proved, and nothing is left or touched', async () => {
  const machine = project();
  const before = gitDataOf(machine);
  const { proof, told } = await run(machine, fix());

  expect([proof, told]).toEqual([{ verdict: 'proved', command: CHECK }, 0]);
  expect([machine.read('add.js'), worktreesOf(machine), gitDataOf(machine)]).toEqual([FIXED, [], before]);
});

test('the model is told once of a test that passes without the change', async () => {
  const { proof, told, code } = await run(project(), [
    ...fix(HIDES),
    DONE,
    calls(write('add.test.js', `${HIDES}\n`)),
  ]);

  expect([proof.verdict, told, code]).toEqual(['passes_without_change', 1, 0]);
});

test('a test that the model then improves is proved', async () => {
  const { proof, told } = await run(project(), [...fix(HIDES), DONE, calls(write('add.test.js', SHOWS))]);

  expect([proof.verdict, told]).toEqual(['proved', 1]);
});

test('a test that loads nothing passes without the change', async () => {
  expect((await run(project(), fix("require('assert').ok(true);"))).proof.verdict).toBe(
    'passes_without_change',
  );
});

test('absolute paths and links to the checkout lead to the copy, and writes stay there', async () => {
  const machine = project();
  const log = join(machine.project, 'node_modules/@big/dep/0.js');

  installMany(machine);
  symlinkSync(machine.project, join(machine.project, 'node_modules/own'));

  const text = `fs = require('fs');\nfs.appendFileSync('${log}', '+');\n${testOf('lib.add(1, 2) === 3', 'own/add.js')}`;
  const { proof } = await run(machine, fix(text, `cd '${machine.project}' && ${CHECK} | tail -3`));

  expect([proof.verdict, readFileSync(log, 'utf8')]).toEqual(['proved', 'old+']);
});

test('where bubblewrap has no overlays, the dependencies are copied', async () => {
  const machine = project();
  const real = spawnSync('sh', ['-c', 'command -v bwrap'], { encoding: 'utf8' }).stdout.trim();
  const older = `#!/bin/sh\ncase "$*" in *--overlay*) exit 1;; esac\nexec ${real} "$@"\n`;
  const text = `require('fs').appendFileSync(require.resolve('@big/dep/0.js'), '+');\n${SHOWS}`;

  installMany(machine);
  writeFileSync(join(machine.home, 'bwrap'), older, { mode: 0o755 });

  const { proof } = await run(machine, fix(text), [], { PATH: `${machine.home}:${process.env.PATH}` });

  expect([proof.verdict, machine.read('node_modules/@big/dep/0.js')]).toEqual(['proved', 'old+']);
});

test('a build that passed runs again, and output that nothing rebuilds proves nothing', async () => {
  const files = { Makefile: 'build:\n\tmkdir -p dist && cp add.js dist\n' };
  const text = testOf('lib.add(1, 2) === 3', './dist/add.js');
  const rebuilt = await run(project(files), fix(text, `make build && ${CHECK}`));
  const stale = await run(project(), fix(text, `mkdir dist; cp add.js dist; ${CHECK}`));

  expect(rebuilt.proof.verdict).toBe('proved');
  expect(stale.proof).toMatchObject({
    verdict: 'inconclusive',
    reason: expect.stringContaining('does not read'),
  });
});

test.each([
  [
    'a new module',
    [calls(write('sum.js', FIXED), write('add.test.js', testOf('true', './sum.js')), shell(CHECK))],
    'only lack a new file',
  ],
  [
    'a new function',
    [
      calls(
        shell("echo 'exports.twice = () => 2;' >> add.js"),
        write('add.test.js', testOf('lib.twice()')),
        shell(CHECK),
      ),
    ],
    'twice is not a function',
  ],
  [
    'a check that fails in the sandbox',
    fix(`require('fs').writeFileSync(process.env.HOME + '/x', '');\n${SHOWS}`),
    'even with the change',
  ],
  [
    'a test that passes only once',
    fix("const fs = require('fs');\nif (process.env.HTTP_PROXY) fs.mkdirSync('made');"),
    'twice',
  ],
])('%s is inconclusive', async (_, steps, reason) => {
  const { proof } = await run(project(), steps);

  expect(proof).toMatchObject({ verdict: 'inconclusive', reason: expect.stringContaining(reason) });
});

test.each([
  ['editable', 'cache.add(1, 2) == 3', 'proved'],
  ['editable', 'cache.add(1, 0) == 1', 'passes_without_change'],
  ['copied', 'cache.add(1, 2) == 3', 'inconclusive'],
])('with a Python package %s outside the project, `%s` is %s', async (install, assertion, verdict) => {
  const machine = project({ 'src/cache.py': 'add = lambda a, b: a - b\n', '.gitignore': '__pycache__\n' });
  const site = join(machine.home, 'site');
  const fixed = 'add = lambda a, b: a + b\n';
  const text = `import site\nsite.addsitedir('${site}')\nimport cache\nassert ${assertion}\n`;

  mkdirSync(site);

  if (install === 'editable') {
    writeFileSync(join(site, '__editable__.cache.pth'), join(machine.project, 'src'));
  } else {
    writeFileSync(join(site, 'cache.py'), fixed);
  }

  const { proof } = await run(machine, [
    calls(read('src/cache.py')),
    calls(write('src/cache.py', fixed), write('test_cache.py', text), shell('python3 test_cache.py')),
  ]);

  // Only Linux can mount the copy where the checkout is.
  expect(proof.verdict).toBe(process.platform === 'linux' ? verdict : 'inconclusive');
});

test('a run that times out is no proof', async () => {
  const machine = project({ 'add.js': `setInterval(() => {}, 1000);\n${FIXED}` });

  configure(machine, { checkTimeoutSeconds: 4 });

  expect((await run(machine, fix(), ['--prove'])).proof).toMatchObject({
    verdict: 'inconclusive',
    reason: expect.stringContaining('Timed out'),
  });
});

test('a new fixture stays, so its absence proves nothing', async () => {
  const steps = [calls(write('cases.json', '[1]')), ...fix(`require('./cases.json');\n${HIDES}`)];

  expect((await run(project(), steps)).proof.verdict).toBe('passes_without_change');
});

test("a fix that the user made during the turn is not the model's", async () => {
  const machine = project({ 'add.js': `${BUGGY}\n\n\n// end\n` });
  const { proof } = await run(machine, [
    calls(shell("echo '// one' >> add.js")),
    () => {
      machine.write({ 'add.js': machine.read('add.js').replace(BUGGY, FIXED) });

      return calls(shell("echo '// two' >> add.js"), write('add.test.js', SHOWS), shell(CHECK));
    },
  ]);

  expect(proof.verdict).toBe('passes_without_change');
});

function configure({ home }: Machine, settings: object) {
  mkdirSync(join(home, '.config/banana-code'), { recursive: true });
  writeFileSync(join(home, '.config/banana-code/config.json'), JSON.stringify(settings));
}

test('the setting turns it off, and --prove says why there is none', async () => {
  const [off, asked] = [project(), project()];

  configure(off, { prove: false });
  configure(asked, { prove: false });

  expect((await run(off, fix())).proof).toBeUndefined();
  expect((await run(asked, [calls(write('b.js', ''))], ['--prove'])).proof.reason).toBe(
    'no test was added or changed',
  );
});

test("the user's check is proved through its pipe", async () => {
  const steps = [calls(read('add.js')), calls(write('add.js', FIXED), write('add.test.js', SHOWS))];
  const { proof } = await run(project(), steps, ['--check', 'node add.test.js | cat']);

  expect(proof).toEqual({ verdict: 'proved', command: 'node add.test.js | cat' });
});

test("an attempt reads the user's dependencies, and nothing that it does changes them", async () => {
  const machine = project({ 'lib/a.js': 'mine' });
  const dep = 'node_modules/@big/dep';

  installMany(machine);
  symlinkSync(join(machine.project, 'lib'), join(machine.project, 'node_modules/@big/lib'));

  const { server, code } = await contest(
    {
      a: [
        calls(read(`${dep}/1.js`)),
        calls(
          shell(
            'grep -c node_modules /proc/self/mountinfo; echo its > node_modules/@big/lib/a.js; cat lib/a.js',
          ),
        ),
        calls(write(`${dep}/1.js`, 'tool')),
        calls(shell(`echo new > ${dep}/2.js; rm ${dep}/3.js`)),
        calls(read(`${dep}/2.js`)),
        calls(shell(`cat ${dep}/4.js; ls ${dep} | wc -l`)),
      ],
      b: [calls(shell('rm -rf node_modules && echo gone'))],
    },
    { machine, flags: ['--yolo'] },
  );
  const [first, linked, , , changed, rest] = resultsOf(server, 'a');

  expect(first).toContain('old');
  expect(linked).toContain(`${hasOverlays ? 1 : 0}\nits`);
  expect(changed).toContain('new');
  expect(rest).toContain('old599');
  expect(resultsOf(server, 'b')[0]).toMatch(/^Exit code 0\ngone/);
  expect([code, worktreesOf(machine)]).toEqual([0, []]);
  expect(readdirSync(join(machine.project, dep)).map((name) => machine.read(`${dep}/${name}`))).toEqual(
    Array(600).fill('old'),
  );
});
