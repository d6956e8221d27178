import { spawnSync } from 'node:child_process';
import { chmodSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { prepareExecution } from '../../src/tools/commands/execute-command.ts';
import { createWorkspace } from '../../src/workspace/workspace.ts';
import { temporaryDirectory, writeFiles } from '../support/machine.ts';
import { IS_MACOS, SED_IN_PLACE } from '../support/system.ts';
import { createProject } from './project.ts';

/** `pytest N` exits with N, and `pytest` with 3. `mypy` passes, and `flake8` prints without end. */
const PROGRAMS = {
  pytest: `#!/bin/sh\necho ran "$@"; echo warned >&2; exit "\${1:-3}"\n`,
  mypy: '#!/bin/sh\necho typed\n',
  flake8: '#!/bin/sh\nexec yes\n',
  tox: '#!/bin/sh\nread -r answer; exit "$answer"\n',
  make: '#!/bin/sh\necho built > built.txt\n',
};

function setUp(env = {}) {
  const bin = temporaryDirectory();
  const temporary = temporaryDirectory();

  writeFiles(bin, PROGRAMS);

  for (const name of Object.keys(PROGRAMS)) {
    chmodSync(join(bin, name), 0o755);
  }

  const files = { 'a.txt': 'good\n', 'sub/b.txt': 'b\n', '.gitignore': '*.log\n' };
  const project = createProject(files, { PATH: `${bin}:${process.env.PATH}`, TMPDIR: temporary, ...env });

  return { ...project, temporary, sh: (command: string) => project.call('execute_command', { command }) };
}

function summary({ checks = [] }) {
  return checks.map(({ command, exitCode, masked }) => `${command}=${masked ? '?' : exitCode}`).join(', ');
}

const LINES = [
  ['pytest', 'pytest=3'],
  ['pytest | tail -5', 'pytest=3'],
  ['pytest 2>&1 | tail -1', 'pytest=3'],
  ['pytest |& cat | cat', 'pytest=3'],
  ['pytest 0 | grep FAIL', 'pytest 0=0'],
  ['flake8 | head -1', 'flake8=null'],
  ['pytest || true', 'pytest=3'],
  ['pytest; echo "done $? $_"', 'pytest=3'],
  ['pytest # why\necho done', 'pytest=3'],
  ['! pytest', 'pytest=3'],
  ['(cd sub && pytest) | cat; mypy', 'pytest (in sub)=3, mypy=0'],
  ['{ pytest; mypy; } 2>&1 | tail', 'pytest=3, mypy=0'],
  ['mypy && pytest 0', 'mypy=0, pytest 0=0'],
  ['pytest && mypy', 'pytest=3'],
  ['test -d nope && pytest', ''],
  ['for n in 1 0; do pytest $n; done', 'pytest 1=1, pytest 0=0'],
  ['printf "1\\n0\\n" | while read -r n; do pytest $n; done', 'pytest $n=1'],
  ['if pytest; then echo yes; else echo "no $?"; fi', 'pytest=3'],
  ['check() { pytest; }; check | cat', 'pytest=3'],
  ['out=$(pytest 2>&1); echo "$out"', 'pytest=3'],
  ['echo "`pytest 2>&1`"', 'pytest=3'],
  ['cat <(pytest 2>&1)', 'pytest=3'],
  ['CI=1 timeout 60 pytest | cat', 'CI=1 pytest=3'],
  ['pytest <<EOF | cat\nhello\nEOF\necho after', 'pytest=3'],
  ['pytest <<EOF\nhello\nEOF\necho after', 'pytest=3'],
  [`bash -c 'pytest | tail -1; echo "it'"'"'s $?"'`, 'pytest=3'],
  ['sh -ec "cd sub; pytest | cat; pytest 4; mypy"', 'pytest (in sub)=3, pytest 4 (in sub)=4'],
  ["bash <<'EOF'\npytest | cat\nEOF", 'pytest=3'],
  ['eval "pytest | cat"', 'pytest=3'],
  ['eval pytest "|" cat', 'pytest=?'],
  ['find a.txt -exec pytest 1 ";"', 'pytest 1=?'],
  ['pytest >/dev/null 2>&1 & wait $!; echo $?', 'pytest=3'],
  ['flake8 >/dev/null & kill $!', 'flake8 >/dev/null & kill $!=?'],
  ['cd sub && exec pytest', 'pytest (in sub)=?'],
  [`pytest | cat; echo "\${PIPESTATUS[@]}"`, 'pytest=3'],
  ['set -o pipefail; pytest | cat', 'pytest=3'],
  ['set -eu; trap "echo left >&2" EXIT; trap "echo trapped >&2" ERR; pytest; mypy', 'pytest=3'],
  ['set -e; false || pytest $? || mypy; echo on', 'pytest $?=1, mypy=0'],
  ['set -x; pytest; mypy', 'pytest=3, mypy=0'],
  ['true\njest 2>&1 | sed "s/^[^:]*: //; s/^eval: //"', 'jest=127'],
  ['echo é한😀; pytest | cat', 'pytest=3'],
  ['pytest | cat; if then', 'pytest | cat; if then=?'],
  ['echo pytest | cat', ''],
];

/** macOS has neither `|&` nor `timeout`, and a line that stops on errors gets no probes there. */
const NOT_ON_MACOS = /\|&|timeout|set -e|sh -e/;

test.each(LINES.filter(([line]) => !(IS_MACOS && NOT_ON_MACOS.test(line))))(
  'each check on %j has its own result, and the line does what bash does',
  async (line, checks) => {
    const { sh, workspace, temporary } = setUp();
    const plain = spawnSync('bash', ['-c', `exec 2>&1; eval "$1"`, 'bash', line], {
      cwd: workspace.root,
      env: workspace.env,
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    const output = await sh(line);
    const lines = (text: string) =>
      text
        .replace(/^\S*bash: /gm, '')
        .split('\n')
        .filter((each) => each !== '' && !each.startsWith('['))
        .sort();

    expect(summary(output)).toBe(checks);
    expect(lines(output.text)).toEqual(lines(`Exit code ${plain.status}\n${plain.stdout}`));
    expect(readdirSync(temporary).filter((name) => name.includes('checks'))).toEqual([]);
  },
);

test.each([
  ['pytest | tail -1', /^Exit code 0\n[\s\S]*`pytest` failed, with exit code 3/],
  ['pytest 0 | grep FAIL', /^Exit code 1\n[\s\S]*`pytest 0` passed/],
  ['flake8 | head -1', /`flake8` was cut off \(SIGPIPE\)/],
  ['pytest 2>&1 | { sleep 0.2; cat; } | head -5', /exit code 3, perhaps only because/],
  ['test -d nope && pytest', /`pytest` did not run/],
])('the model is told what the exit code of %j hides', async (line, told) => {
  expect((await setUp().sh(line)).text).toMatch(told);
});

test("the model is told nothing more when the line's exit code is the checks' own", async () => {
  expect((await setUp().sh('mypy && mypy 1 | cat')).text).toBe('Exit code 0\ntyped\ntyped');
});

test.each([
  [`mypy && ${SED_IN_PLACE} s/good/bad/ a.txt`, [true]],
  ['mypy; echo bad > a.txt', [true]],
  ['mypy | cat && rm sub/b.txt', [true]],
  ['mypy && mv a.txt c.txt', [true]],
  ['mypy; bash -c "echo > new.txt"', [true]],
  ['echo bad > a.txt; mypy; echo good > a.txt', [true]],
  ['for n in 1 2; do echo $n > a.txt; mypy $n; done', [true, false]],
  ['mypy && echo bad > a.txt && mypy 2', [true, false]],
  [`${SED_IN_PLACE} s/good/bad/ a.txt && mypy`, [false]],
  ['make && mypy', [false, false]],
  ['mypy | tee out.txt; pytest >> out.txt', [false, false]],
  ['mypy && echo done > run.log', [false]],
  ['mypy; false && rm a.txt', [false]],
  ['mypy && node -e 0', [false]],
])('after %j, a check is stale only if files changed once it had ended', async (line, stale) => {
  expect((await setUp().sh(line)).checks.map((check) => check.stale)).toEqual(stale);
});

test('a check that ended before a timeout keeps its result', async () => {
  const command = 'pytest | cat; flake8 > /dev/null; mypy';

  expect(summary(await setUp().call('execute_command', { command, timeout_ms: 1500 }))).toBe(
    'pytest=3, flake8=null',
  );
});

test('a line that clears the temporary folder has results that are unknown, not passed', async () => {
  expect((await setUp().sh('rm -rf "$TMPDIR"/*; pytest | cat')).checks).toMatchObject([
    { exitCode: null, masked: true },
  ]);
});

test('in a terminal, each result comes with the call that first sees it', async () => {
  const { call } = setUp();
  const start = await call('execute_command_in_terminal', { command: 'pytest | cat; tox < /dev/tty | cat' });
  const sessionId = /sessionId: (\S+)/.exec(start.text)?.[1];
  const send = (input: string) => call('send_to_terminal', { sessionId, input });

  expect(summary(start)).toBe('pytest=3, tox=null');

  const reports = [await send('5\n'), await send(''), await send('')];

  expect(reports.flatMap(({ checks }) => checks)).toMatchObject([
    { command: 'tox', exitCode: 5, stale: false },
  ]);
});

test('a check in a terminal is stale when files changed while it ran', async () => {
  const { call, write } = setUp();
  const start = await call('execute_command_in_terminal', { command: 'echo go; tox' });
  const sessionId = /sessionId: (\S+)/.exec(start.text)?.[1];

  await new Promise((resolve) => setTimeout(resolve, 30));
  write({ 'a.txt': 'bad\n' });

  const reports = [
    await call('send_to_terminal', { sessionId, input: '0\n' }),
    await call('send_to_terminal', { sessionId, input: '' }),
  ];

  expect(reports.flatMap(({ checks }) => checks)).toMatchObject([{ exitCode: 0, stale: true }]);
});

test("a check that is typed at a shell's prompt has an unknown result", async () => {
  const { call } = setUp();
  const start = await call('execute_command_in_terminal', { command: 'bash --norc' });
  const sessionId = /sessionId: (\S+)/.exec(start.text)?.[1];

  expect(summary(await call('send_to_terminal', { sessionId, input: 'pytest\n' }))).toBe('pytest=?');
});

test.each([
  ['pytest', 3, 'pytest=3'],
  ['pytest | tail', 0, 'pytest | tail=?'],
  ['test -d nope && pytest', 1, 'test -d nope && pytest=?'],
  ['test -d nope || exit 0; pytest', 0, 'test -d nope || exit 0; pytest=?'],
  ['mypy && pytest', 0, 'mypy && pytest=0'],
])(
  'a hosted shell gets %j as it is, and only what its exit code proves is said',
  async (command, code, checks) => {
    const sent = [];
    const hostShell = async (request) => ({ exit_code: sent.push(request.command) && code });
    const prepared = await prepareExecution(
      { command },
      createWorkspace({ ...setUp().workspace, hostShell }),
    );

    expect(summary(await prepared.run({ signal: new AbortController().signal }))).toBe(checks);
    expect(sent).toEqual([command]);
  },
);

test.each([
  ['pytest | tail', 3],
  ['pytest; echo done', 3],
  ['pytest 2>&1 | grep -v warned', 3],
  ['flake8 | head -1', null],
  ['sh -c "exit 6" | tee out.txt | tail', 6],
  ['(cd sub && test -f a.txt) | tail', 1],
  ['mypy | tail', 0],
  ['cd sub && exec mypy', 0],
  ['pytest || mypy', 0],
  ['pytest | grep -q ran', 0],
  ['grep TODO a.txt | wc -l | grep -qx 0', 0],
  ['test -d nope && pytest', 1],
])("as the user's check, %j ends with %s", async (command, exitCode) => {
  const prepared = await prepareExecution({ command }, setUp().workspace, true);
  const { checks } = await prepared.run({ signal: new AbortController().signal, onOutput() {} });

  expect(checks.at(-1)).toMatchObject({ command, exitCode, required: true });
});
