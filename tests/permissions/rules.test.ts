import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import type { PermissionState } from '../../src/permissions/policy.ts';
import { createMachine } from '../support/machine.ts';
import { createJudge } from './judge.ts';

const FILES = { 'my notes.txt': 'a', 'src/c.ts': 'c', '.env': 'KEY=1' };
const ALLOWED = { rules: { allow: ['git diff', 'npm test', 'tail', 'cat', 'sort', 'rg', 'grep', 'echo'] } };
const DENIED = { yolo: true, rules: { deny: ['git push', 'rm -rf', 'npm publish'] } };

const judgeWith = (permissionState: Partial<PermissionState>, options = {}) =>
  createJudge(createMachine(FILES), permissionState, options);
const typing = (input: string, command = 'bash') =>
  ({ kind: 'terminal_input', sessionId: 't', command, input }) as const;

test.each([
  ...['npm test | tail -3 && git diff', 'CI=1 FOO=bar npm test 2>&1', 'git diff -- "my notes.txt"'],
  ...['cd src && timeout 60 npm test > /dev/null', 'git --no-pager diff', 'echo $(git diff)'],
])('allow rules cover %s', async (line) => {
  expect(await judgeWith(ALLOWED)(line)).toMatchObject({ kind: 'allow', terms: { confinement: 'none' } });
});

test.each([
  ...['&&', ';', '&', '\n', '|'].map((operator) => [
    `npm test ${operator} make it`,
    '`make it` needs approval.',
  ]),
  ['echo $(make it)', '`make it` needs approval.'],
  ['git difftool', '`git difftool` needs approval.'],
  ['sudo npm test', '`sudo npm test` needs approval.'],
  ['./cat', '`./cat` needs approval.'],
  ['npm test > out', '`> out` changes out.'],
  ['sort -o out src/c.ts', 'changes out.'],
  ['rg --pre unzip x', '`unzip` needs approval.'],
  ['NODE_OPTIONS=-r./x npm test', 'sets NODE_OPTIONS'],
  ['npm test "', 'cannot be parsed'],
  ['cat .env', 'reads .env, which is protected.'],
  ['grep -r KEY .', 'reads .env, which is protected.'],
  ['npm test -- --file=.env', 'names .env, which is protected.'],
  ['cat ../x', 'outside the workspace.'],
  ['echo x >> .git/config', 'run programs.'],
  ['copy=$API_KEY', 'No rule covers'],
])('despite allow rules, %j is asked about, and the reason names the part', async (line, reason) => {
  const verdict = await judgeWith(ALLOWED)(line);

  expect(verdict).toMatchObject({ kind: 'ask', reason: expect.stringContaining(reason) });
  expect(verdict).not.toMatchObject({ reason: expect.stringContaining('`npm test` needs') });
});

test.each([
  ...['ls && git push', 'git -C src push', '/bin/rm -fr x', 'rm x -r -f', 'echo "$(g\\it "push")"'],
  ...['sudo env A=1 git push', 'bash -c "git push"', 'npm --tag next publish', 'find . -exec rm -rf {} +'],
])('deny rules refuse %s under YOLO', async (line) => {
  expect((await judgeWith(DENIED)(line)).kind).toBe('deny');
});

test.each(['git commit -m push', 'git stash push', 'echo git push', 'rm -r x', 'git commit -m "$(date)"'])(
  'deny rules leave %s alone',
  async (line) => {
    expect((await judgeWith(DENIED)(line)).kind).toBe('allow');
  },
);

test.each(['$x push', 'git $(echo push)', 'echo push | xargs git', 'cat x | sh', 'git -c alias.p=push p'])(
  'with deny rules, only a person can approve %s; without them YOLO runs it',
  async (line) => {
    expect(await judgeWith(DENIED)(line)).toMatchObject({ kind: 'ask', personOnly: true });
    expect((await judgeWith({ yolo: true })(line)).kind).toBe('allow');
  },
);

test('typing is held to deny rules, even in pieces or with editing keys', async () => {
  const judge = judgeWith(DENIED);

  expect((await judge(typing('ls\ngit pu'))).kind).toBe('allow');
  expect((await judge(typing('sh\r'))).kind).toBe('deny');
  expect(await judge(typing('\t\n'))).toMatchObject({ personOnly: true });
  expect((await judge(typing('\x03'))).kind).toBe('allow');
  expect((await judge(typing('print(1)\n', 'python3'))).kind).toBe('allow');
});

test.each([
  ['git commit -m x && npm run build', ['git commit', 'npm run build']],
  ['npx vitest --run', ['npx vitest']],
  ['python3 -m pytest -q', ['python3 -m pytest']],
  ...[
    'python3 x.py',
    'rm x',
    'sudo ls',
    'sh -c ls',
    'git push --force',
    'git reset --hard',
    'npx node x',
  ].map((line) => [line, undefined] as [string, undefined]),
])('the grant offered for %s has the prefixes %j, else the exact line', async (line, prefixes) => {
  expect(await judgeWith({})(line)).toMatchObject({
    grants: prefixes?.map((prefix) => ({ prefix })) ?? [{ kind: 'command', command: line }],
  });
});

test('what only Guard approved is confined, and what a rule, proof or person approved is not', async () => {
  const judge = judgeWith({ guard: true, rules: { allow: ['make'] } }, { safe: true });

  expect(await judge('npm install')).toMatchObject({ kind: 'allow', terms: { confinement: 'sandbox' } });
  expect(await judge('make | tail')).toMatchObject({ kind: 'allow', terms: { confinement: 'none' } });
  expect(await judge('cat .env')).toMatchObject({ kind: 'ask', terms: { confinement: 'none' } });
  expect(judge.consulted).toEqual(['npm install']);
});

test("without a sandbox Guard's approval stands, with one warning, but not for a write outside", async () => {
  const judge = judgeWith({ guard: true }, { safe: true, hasSandbox: false });

  await judge('npm install');

  expect(await judge('make')).toMatchObject({ kind: 'allow', terms: { confinement: 'none' } });
  expect((await judge('echo x > ../out')).kind).toBe('ask');
  expect(judge.notices.filter((text) => text.includes('install it'))).toHaveLength(1);
});

test('only a person lets a command out of the sandbox, and no grant is offered', async () => {
  for (const judge of [
    judgeWith({ guard: true }, { safe: true }),
    judgeWith({ yolo: true }, { alwaysSandbox: true }),
    judgeWith({ yolo: true, mode: 'ask' }),
  ]) {
    const verdict = await judge('npm install', true);

    expect(verdict).toMatchObject({ kind: 'ask', personOnly: true, terms: { confinement: 'none' } });
    expect(verdict).not.toHaveProperty('grants');
  }

  expect((await judgeWith({ yolo: true })('npm install', true)).kind).toBe('allow');
});

test('under --sandbox, only a person lets a file tool write where a command cannot', async () => {
  const machine = createMachine({ '../home/build/kept': '' });
  const judge = createJudge(machine, { yolo: true }, { alwaysSandbox: true });
  const write = (path: string) => judge({ kind: 'write', path: resolve(machine.project, path) });

  for (const path of ['/app/new.py', '../home/.bashrc', '.git/hooks/pre-commit', '.env']) {
    expect(await write(path), path).toMatchObject({ kind: 'ask', personOnly: true });
  }

  for (const path of ['src/new.py', '../scratch.txt', '../home/build/new.o']) {
    expect((await write(path)).kind, path).toBe('allow');
  }
});

test('ask mode refuses writes, holds unproved commands read-only, and else needs a person', async () => {
  const permissionState = { mode: 'ask', yolo: true } as const;
  const judge = judgeWith(permissionState);

  expect((await judge('echo x > out')).kind).toBe('deny');
  expect(await judge('npm test')).toMatchObject({ kind: 'allow', terms: { confinement: 'read-only' } });
  expect(await judge('git status')).toMatchObject({ terms: { confinement: 'none', mayChangeFiles: false } });
  expect(await judgeWith({ mode: 'ask' })('npm test')).toMatchObject({
    kind: 'ask',
    terms: { confinement: 'read-only' },
  });
  expect(await judgeWith(permissionState, { hasSandbox: false })('npm test')).toMatchObject({
    personOnly: true,
  });
});

test('an unconfined terminal is no way round Guard or ask mode', async () => {
  const judge = judgeWith({ guard: true, rules: { allow: ['bash'] } }, { safe: true });

  await judge('bash');
  await judge('npm init');

  expect((await judge(typing('y\n', 'npm init'))).kind).toBe('allow');
  expect((await judge(typing('make\n'))).kind).toBe('ask');

  Object.assign(judge.permissionState, { mode: 'ask', yolo: true });

  expect(await judge(typing('y\n', 'npm init'))).toMatchObject({ personOnly: true });
});

test('a rule for a tool covers neither protected paths nor writes outside', async () => {
  const machine = createMachine(FILES);
  const judge = createJudge(machine, { rules: { allow: ['tool:tool'] } });

  expect((await judge('make > out')).kind).toBe('allow');
  expect((await judge('cat .env')).kind).toBe('ask');
  expect((await judge({ kind: 'read', path: join(machine.project, '.env') })).kind).toBe('ask');
  expect((await judge({ kind: 'write', path: join(machine.home, 'x') })).kind).toBe('ask');
});
