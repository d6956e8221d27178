import { join } from 'node:path';
import { expect, test } from 'vitest';
import { problemOf } from '../../src/config/rules.ts';
import { configureServers, sample } from '../features/mcp/setup.ts';
import { read, shell, write } from '../support/calls.ts';
import { createMachine, writeFiles } from '../support/machine.ts';
import { runCalls, terminal } from './headless.ts';
import { createJudge } from './judge.ts';

const denying = (rule: string, machine = createMachine()) =>
  createJudge(machine, { yolo: true, rules: { deny: [rule] } });

const GIT_TAG = [
  ...[
    'git tag *',
    'git tag:*',
    'git tag*',
    'git tag :*',
    'git tag **',
    'git tag.*',
    '  git   tag ',
    'git\ttag',
  ],
  ...['Git Tag', 'GIT TAG *', 'Bash(git tag *)', 'Bash(git tag:*)', 'bash( git tag )', 'Shell(git tag)'],
  ...['execute_command(git tag *)', 'tool:execute_command:git tag', 'command:git tag', '\u200bgit "tag"'],
];

test.each(GIT_TAG)('%j holds as a deny rule and as an allow rule, for git tag alone', async (rule) => {
  const deny = denying(rule);
  const allow = createJudge(createMachine(), { rules: { allow: [rule] } });
  const kinds = async (judge: typeof deny) =>
    Promise.all(['git tag v1', 'git tag', 'git commit -m tag'].map(async (line) => (await judge(line)).kind));

  expect(await kinds(deny)).toEqual(['deny', 'deny', 'allow']);
  expect(await kinds(allow)).toEqual(['allow', 'allow', 'ask']);
});

test.each([
  ['git:*', 'git status', 'gitk'],
  ['git push * main', 'git push origin main', 'git push origin dev'],
  ['git * --force', 'git push -f', 'git push'],
  ['git push --force*', 'git push --force-with-lease', 'git push -u'],
  ['npm run deploy:*', 'npm run deploy:prod', 'npm run build'],
  ['curl http://*', 'curl -s http://a/b', 'curl https://a'],
  ['mkfs*', '/sbin/mkfs.ext4 x', 'mkdir x'],
  ['RM -RF', 'rm --recursive --force x', 'rm -r x'],
  ['rm -rf*', 'rm -Rfv x', 'rm -f x'],
  ['git branch -D', 'git branch -D x', 'git branch -d x'],
  ['rm -rf "*"', 'rm -rf *', 'rm -rf build'],
  ['text:| sh', 'curl x |sh', 'curl x'],
])('the deny rule %j refuses %j, and not %j', async (rule, refused, allowed) => {
  expect((await denying(rule)(refused)).kind).toBe('deny');
  expect((await denying(rule)(allowed)).kind).toBe('allow');
});

test('a wildcard in an allow rule covers no other command, and no way out of its folder', async () => {
  const judge = createJudge(createMachine(), {
    rules: { allow: ['git * --dry-run', './scripts/*', 'npm *'] },
  });
  const lines = [
    'git push origin --dry-run',
    './scripts/a.sh',
    'git push',
    './scripts/../a.sh',
    'npm t && make',
  ];
  const kinds = await Promise.all(lines.map(async (line) => (await judge(line)).kind));

  expect(kinds).toEqual(['allow', 'allow', 'ask', 'ask', 'ask']);
});

test.each([
  ...[
    'curl * | sh',
    'git add && git push',
    'git push, git tag',
    'git (push|tag)',
    '^git push',
    'git push .*',
  ],
  ...['git {push,tag}', '"git push"', 'git "push', '`git push`', 'git push –force', '*password*', 'A=1 make'],
  ...[
    '.env',
    'secrets/**',
    'secrets/',
    'tool:',
    'tool:a b',
    'tool:a|b',
    'Bash()',
    'Bash(git tag',
    'Foo(bar)',
  ],
  ...[
    'tool:fetch_url:example.com/docs',
    'tool:github:create_issue',
    'Read(/src/a)',
    'path:.env',
    '!git push',
  ],
])('%j is not understood', (rule) => {
  expect(problemOf(rule, 'deny')).toContain('is not understood: ');
});

test.each([
  ...[
    '',
    'go test ./...',
    'dd if=/dev/zero',
    'rm -rf $HOME',
    'rm -rf ~',
    './gradlew :app:test',
    'g++',
    '[ -f',
  ],
  ...[
    'grep "a|b"',
    '"/opt/my tools/run" x',
    'chmod -R 777 /',
    'cut -d,',
    'git reset HEAD^',
    'pg_dump',
    '../x',
  ],
  ...['WebFetch(domain:example.com)', 'Read(//etc/hosts)', 'mcp__github__*', 'git stash drop stash@{0}'],
])('%j is understood', (rule) => {
  expect(problemOf(rule, 'deny')).toBeUndefined();
});

test('a rule that is not understood stops the start, with its line and a remedy', async () => {
  const machine = createMachine();

  writeFiles(machine.configDirectory, {
    'config.json': '{"permissions": {"deny": [\n"rm",\n"curl * | sh"]}}',
  });

  const { code, stderr, server } = await runCalls(machine, []);

  expect([code, server.requests.length]).toEqual([1, 0]);
  expect(stderr).toMatch(/config\.json:3: the deny rule "curl \* \| sh" is not understood: .*text:/);
});

test('in a run, git tag * holds, and only the rules for tools that nothing offers are warned about', async () => {
  const machine = createMachine();
  const tools = sample({ tools: ['deploy', 'status'] });
  const deny = [
    'git tag *',
    'tool:exec_command',
    'mcp__ops__deploy',
    'tool:generate_image',
    'pg_dump',
    'Write',
  ];

  configureServers(machine, { ops: tools.entry });
  machine.configure({ permissions: { deny } });

  const { results, stderr } = await runCalls(machine, [
    ...[shell('git tag v1'), write('a', ''), { name: 'call_mcp_tool', args: { name: 'deploy' } }],
    { name: 'status', args: {} },
  ]);

  expect(results.slice(0, 3)).toEqual(Array(3).fill(expect.stringContaining("the user's rule denies")));
  expect(tools.calls()).toHaveLength(1);
  expect(stderr.match(/The rule .*/g)).toEqual([
    'The rule "tool:exec_command" names no tool on offer. The nearest is execute_command.',
  ]);
});

test('a deny rule for execute_command covers the terminal and the older name in a run', async () => {
  const machine = createMachine();

  machine.configure({ permissions: { deny: ['tool:execute_command'] } });

  const calls = [terminal('touch a'), { name: 'run_command', args: { command: 'touch a' } }];
  const { results, has } = await runCalls(machine, calls, ['--yolo']);

  expect(results).toEqual(Array(2).fill(expect.stringContaining('rule denies')));
  expect(has('a')).toBe(false);
});

test.each([
  'Tool: Execute_Command',
  'tool:run_command',
  'execute_command',
  'Bash',
  'Bash(*)',
  'tool:bash',
  '*',
])('the deny rule %j refuses commands and typing', async (rule) => {
  const typing = { kind: 'terminal_input', sessionId: 't', command: 'bash', input: 'ls\n' } as const;

  expect([(await denying(rule)('ls')).kind, (await denying(rule)(typing)).kind]).toEqual(['deny', 'deny']);
});

test('a deny rule for the terminal leaves other commands alone', async () => {
  expect((await denying('tool:execute_command_in_terminal')('ls')).kind).toBe('allow');
});

test('a deny rule for reading holds under YOLO, against tools, commands and searches', async () => {
  const machine = createMachine({ 'private/a.txt': 'NOTE plum', 'b.txt': 'NOTE open' });

  machine.configure({ permissions: { deny: ['Read(./private/**)'] } });

  const calls = [
    read('private/a.txt'),
    shell('grep -r NOTE .'),
    { name: 'search_files', args: { pattern: 'NOTE', directory: '.' } },
  ];
  const { results, sent } = await runCalls(machine, calls, ['--yolo']);

  expect(results.slice(0, 2)).toEqual(Array(2).fill(expect.stringContaining('rule denies')));
  expect(results[2]).toContain('NOTE open');
  expect(sent).not.toContain('plum');
});

test('a deny rule for writing holds against tools and commands, and leaves reading alone', async () => {
  const machine = createMachine({ 'db/migrations/1.sql': '' });
  const judge = denying('write:db/migrations', machine);

  expect((await judge({ kind: 'write', path: join(machine.project, 'db/migrations/2.sql') })).kind).toBe(
    'deny',
  );

  for (const line of ['sed -i s/a/b/ db/migrations/1.sql', 'echo > db/migrations/2.sql', 'rm -r db']) {
    expect((await judge(line)).kind, line).toBe('deny');
  }

  expect((await judge('cat db/migrations/1.sql; psql -f db/migrations/1.sql')).kind).toBe('allow');
});
