import { execSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLines, patch, read, resultsSent, shell, write } from '../support/calls.ts';
import { startLibrary } from '../support/library.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { startCore, writeProgram } from '../support/stdio.ts';
import { runCalls, terminal } from './headless.ts';
import { createJudge } from './judge.ts';

const FILES = { '.env': 'NOTE=plum\n', '.env.test': 'NOTE=pear\n', 'src/a.txt': 'NOTE here\n' };

test('a plain run opens a protected path by no tool, command or mention, and says what would', async () => {
  const machine = createMachine(FILES);
  const { code, results, sent, stdout, stderr } = await runCalls(
    machine,
    [
      ...[read('.env'), shell('cat .env'), terminal('cat .env'), write('.env.local', 'A=1')],
      ...[patch('.env', 'NOTE=plus', 'NOTE=x'), shell('cp src/a.txt .env')],
    ],
    ['--prompt', 'See @.env'],
  );

  expect(code).toBe(0);
  expect(sent + stdout).not.toContain('plum');
  expect(machine.read('.env')).toBe(FILES['.env']);
  expect(results).toEqual(
    Array(6).fill(expect.stringMatching(/protected.*Only a person.*permissions\.allow/s)),
  );
  expect(stderr).toContain('add "read:.env" to permissions.allow');
  expect(stderr).toContain('@.env was not attached');
});

test('a recursive search that would read one is refused with next steps that work', async () => {
  const { results, sent } = await runCalls(createMachine(FILES), [
    shell('grep -r NOTE .'),
    shell("grep -r --exclude='.env*' NOTE ."),
    shell('grep -r NOTE src'),
    { name: 'search_files', args: { pattern: 'NOTE', directory: '.' } },
  ]);

  expect(results[0]).toMatch(/reads \.env.*search_files.*--exclude/s);
  expect(results.slice(1)).toEqual(Array(3).fill(expect.stringContaining('NOTE here')));
  expect(sent).not.toMatch(/plum|pear/);
});

test.each([
  ['--yolo', [], ['--yolo']],
  ['a rule for the path', ['read:.env.test'], []],
])('%s opens it to a tool and a command', async (_name, allow, flags) => {
  const machine = createMachine(FILES);

  machine.configure({ permissions: { allow } });

  const { results } = await runCalls(machine, [read('.env.test'), shell('cat .env.test')], flags);

  expect(results).toEqual(Array(2).fill(expect.stringContaining('pear')));
});

test.each([
  ...['read:.env', 'read: ./.env', 'read:.env*', 'Read(./.env)', 'tool:read_file:.env', 'write:.env'].map(
    (rule) => [rule, 'allow'],
  ),
  ...['read:**', 'read:*', 'read:.', 'Read(~/**)', 'read:.env.test', 'tool:*', 'cat *'].map((rule) => [
    rule,
    'ask',
  ]),
])('with the allow rule %s, reading .env gets "%s"', async (rule, kind) => {
  const machine = createMachine(FILES);
  const judge = createJudge(machine, { rules: { allow: [rule, 'cat'] } });
  const expected = { kind, terms: { opensProtected: true }, ...(kind === 'ask' && { personOnly: true }) };

  expect(await judge({ kind: 'read', path: join(machine.project, '.env') })).toMatchObject(expected);
  expect(await judge('cat .env')).toMatchObject(expected);
});

test('a rule for reading opens no writing, and a command rule opens the file to that command alone', async () => {
  const machine = createMachine(FILES);
  const judge = createJudge(machine, { rules: { allow: ['read:.env.test', 'cat .env', 'head', 'echo'] } });

  expect((await judge('cat .env')).kind).toBe('allow');

  for (const line of ['head .env', 'cat .env; head .env', 'echo x > .env.test', 'cd src && cat .env']) {
    expect(await judge(line), line).toMatchObject({ personOnly: true });
  }

  expect(await judge({ kind: 'write', path: join(machine.project, '.env.test') })).toMatchObject({
    personOnly: true,
  });
});

test.each([
  ...[
    'cat .en*',
    'source .env && make',
    'node --env-file=.env a.js',
    'f=.env; cat $f',
    'echo .env | xargs cat',
  ],
  ...[`node -e "console.log(fs.readFileSync('.env'))"`, `python3 - <<E\nprint(open(".env").read())\nE`],
  ...['grep -r KEY ~', 'cat ~/.aws/credentials', 'echo {} > src/.banana/settings.local.json'],
])('only a person can approve %j', async (line) => {
  const machine = createMachine(FILES);

  writeFiles(machine.home, { '.aws/credentials': 'KEY' });

  expect(await createJudge(machine)(line)).toMatchObject({ kind: 'ask', personOnly: true });
});

test.each([
  ...[
    'ls -la',
    'echo .env >> .gitignore',
    'git commit -m "Ignore .env"',
    'test -f .env',
    'rg NOTE',
    'npm test',
  ],
  ...[
    'node -e "console.log(process.env.HOME)"',
    'cat > README.md <<E\nCopy .env\nE',
    'cat $FILE',
    'grep -r x ~',
  ],
])('%j reaches no protected path, so a run may approve it', async (line) => {
  expect(await createJudge(createMachine(FILES))(line)).not.toHaveProperty('personOnly');
});

test.each([
  [true, false],
  [{ byPerson: true } as const, true],
])('a library callback that returns %j opens it: %s', async (approval, isOpened) => {
  const server = await modelServer([{ calls: [read('.env')] }, { text: 'Done.' }]);
  const engine = await startLibrary(createMachine(FILES), server, { approve: () => approval });

  await (await engine.openChat()).send('Go');

  expect(resultsSent(server)[0]).toContain(isOpened ? 'plum' : 'Only a person');
});

test('a stdio client that approves everything is not asked', async () => {
  const core = startCore(createMachine(FILES), [], { approve: true });
  const { result } = await core.request('tool.call', { id: 'c', ...read('.env') });

  expect(result.error).toContain('Only a person');
  expect(core.events('approval_needed')).toEqual([]);
});

test.each([
  ['a protected path', 'cat .env', []],
  ['a change in plan mode', 'make', ['--prompt-type', 'plan', '--yolo']],
])('a run neither approves nor runs %s for an external engine', async (_name, command, flags) => {
  const machine = createMachine(FILES);
  const engine = writeProgram(
    machine,
    'engine.cjs',
    `#!${process.execPath}
const send = (value) => console.log(JSON.stringify(value));
const emit = (type, data) => send({ type, session_id: 's', data });
const command = ${JSON.stringify(command)};
require('node:readline').createInterface({ input: process.stdin }).on('line', (text) => {
  const { id, method, params, error } = JSON.parse(text);
  if (method === 'chat.start') {
    send({ id, result: { session_id: 's' } });
    emit('approval_needed', { tool_call_id: 'c', tool_name: 'run_command', command });
  } else if (method === 'approval.respond') {
    emit('content_delta', { content: 'approved: ' + params.approved });
    send({ id: 'e', method: 'shell.run', params: { command } });
  } else if (id === 'e') {
    emit('content_delta', { content: '; ' + error?.message });
    emit('done');
  }
});`,
  );
  const { stdout } = await machine.run(['run', '--prompt', 'Go', '--sidecar', engine, ...flags]);
  const said = parseLines(stdout).map(({ data }) => data?.content ?? '');

  expect(said.join('')).toMatch(/approved: false; .*only a person/);
});

test('a grant for a line opens a protected file only if the person was told of it', async () => {
  const machine = createMachine({ 'a.txt': '' });
  const judge = createJudge(machine);
  const line = 'grep -r NOTE . > ../found';

  async function grant() {
    const verdict = await judge(line);

    await judge.policy.grant((verdict.kind === 'ask' && verdict.grants) || [], 'session');
  }

  await grant();
  expect((await judge(line)).kind).toBe('allow');

  machine.write(FILES);
  expect(await judge(line)).toMatchObject({ personOnly: true });

  await grant();
  expect((await judge(line)).kind).toBe('allow');
});

test('git and find are asked which files they would print, so a protected one among them needs a person', async () => {
  const machine = createMachine({ 'ops/site.pem': 'one\n', 'a.txt': 'one\n' });
  const judge = createJudge(machine);
  const git = (line: string) =>
    execSync(`git -c user.name=Test -c user.email=test@example.com ${line}`, {
      cwd: machine.project,
      env: machine.env,
    });

  git('init -q');
  git('add .');
  git('commit -qm First');
  machine.write({ 'a.txt': 'two\n' });
  git('commit -qam Second');
  machine.write({ 'a.txt': 'three\n', 'ops/site.pem': 'two\n' });

  for (const line of [
    ...[
      'git diff',
      'git --no-pager diff HEAD~1 | head',
      'cd ops && git diff',
      'git log -p --oneline',
      'git show HEAD~1',
    ],
    ...[
      'find . -type f -exec cat {} +',
      'cd ops && find . -type f | xargs grep x',
      'cat $(find ops -name "s*" -o -name b)',
    ],
  ]) {
    expect(await judge(line), line).toMatchObject({ personOnly: true, openingRule: 'read:ops/site.pem' });
  }

  for (const line of [
    ...[
      "git diff -- . ':!ops/site.pem'",
      'git diff a.txt',
      'git diff --stat',
      'git log',
      'git show',
      'git show HEAD:a.txt',
    ],
    ...[
      'find . -type f',
      'find . -name "*.txt" | xargs cat',
      'find ops -type f ! -name site.pem -exec cat {} +',
    ],
  ]) {
    expect(await judge(line), line).not.toHaveProperty('personOnly');
  }
});
