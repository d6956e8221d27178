import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadWithoutAsking } from '../../src/engine/configuration/configuration.ts';
import { sample } from '../features/mcp/setup.ts';
import { read, shell, write } from '../support/calls.ts';
import { openChat } from '../support/engine.ts';
import { createMachine } from '../support/machine.ts';
import { modelServer } from '../support/model-server/for-test.ts';
import { runCalls } from './headless.ts';

const SETTINGS = '.banana/settings.local.json';
const IN_WEB = ['--workspace', 'web', '--trust'];
const DEFINITIONS = {
  '.banana/commands/fix.md': 'Mend issue $1.',
  '.banana/Skills/release/SKILL.md': '---\nname: release\ndescription: Cuts a release.\n---\nSee notes.md.',
  '.banana/Skills/release/notes.md': 'Tag it first.',
  '.banana/agents/auditor.md': '---\ndescription: Audits.\n---\nAudit.',
};

function repository(files: Record<string, string | object>) {
  const texts = Object.entries(files).map(([name, body]) => [
    name,
    typeof body === 'string' ? body : JSON.stringify(body),
  ]);
  const machine = createMachine({ 'web/index.txt': 'hello', ...Object.fromEntries(texts) });

  execFileSync('git', ['init', '-q'], { cwd: machine.project, env: machine.env });

  return machine;
}

test("the root's deny rules hold in a subfolder, beside the user's and the subfolder's own", async () => {
  const machine = repository({
    [SETTINGS]: { permissions: { deny: ['touch'] } },
    [`web/${SETTINGS}`]: { permissions: { deny: ['mkdir'] } },
  });

  machine.configure({ permissions: { deny: ['cp'] } });

  const { results } = await runCalls(machine, ['touch a', 'mkdir a', 'cp index.txt a'].map(shell), IN_WEB);

  expect(results).toEqual(Array(3).fill(expect.stringContaining('rule denies')));
});

test("the root's paths start from the root, and its hooks and check run there", async () => {
  const machine = repository({
    [SETTINGS]: {
      permissions: { protectedPaths: ['web/private', 'ops/prod', '*.secret'], deny: ['write:web/dist'] },
      hooks: { beforeTool: [{ matcher: 'write_file', command: 'sh guard.sh' }] },
      check: 'test -f guard.sh',
    },
    'guard.sh': 'echo "$BANANA_PROJECT_DIR" > hooked',
    ...{
      'web/private/a': 'plum',
      'ops/prod/a': 'plum',
      'b.secret': 'plum',
      'own/a': 'plum',
      'web/ops/prod/a': 'open',
    },
  });

  machine.configure({ permissions: { protectedPaths: ['./own'] } });

  const paths = ['private/a', '../ops/prod/a', '../b.secret', '../own/a', `../${SETTINGS}`, 'ops/prod/a'];
  const { code, results, sent } = await runCalls(
    machine,
    [...paths.map(read), write('dist/a', ''), write('a', '')],
    IN_WEB,
  );

  expect(results.map((text) => /protected|open$|rule denies|Created/m.exec(text)?.[0])).toEqual([
    ...Array(5).fill('protected'),
    ...['open', 'rule denies', 'Created'],
  ]);
  expect(sent).not.toContain('plum');
  expect(machine.read('hooked')).toBe(`${machine.project}\n`);
  expect(code).toBe(0);
});

test("the root's commands, skills, roles and MCP servers are found, and a server starts in the root", async () => {
  const tools = sample({ tools: ['status'] });
  const { command, args } = tools.entry;
  const machine = repository({
    ...DEFINITIONS,
    'start.sh': 'exec "$@"',
    '.banana/mcp.json': { mcpServers: { ops: { command: 'sh', args: ['start.sh', command, ...args] } } },
  });
  const { results, sent, server } = await runCalls(
    machine,
    [read('../.banana/Skills/release/notes.md'), { name: 'activate_skill', args: { skillName: 'release' } }],
    [...IN_WEB, '--auto-approve=false', '--prompt', '/fix 12'],
  );

  expect(sent).toContain('Mend issue 12.');
  expect(results).toEqual([
    expect.stringContaining('Tag it first.'),
    expect.stringContaining('See notes.md.'),
  ]);
  expect(server.requests[0]?.toolNames).toContain('status');
  expect(JSON.stringify(server.requests[0])).toContain('auditor');
});

test('with no trust only deny rules and protected paths hold, and the run says so', async () => {
  const machine = repository({
    ...DEFINITIONS,
    [SETTINGS]: {
      yolo: true,
      permissions: { deny: ['touch'], protectedPaths: ['index.txt'], allow: ['read:index.txt'] },
      hooks: { beforeTool: [{ command: 'touch hooked' }] },
    },
  });
  const { results, stderr, has, server } = await runCalls(
    machine,
    [shell('touch a'), read('index.txt')],
    ['--workspace', 'web'],
  );

  expect(results).toEqual([expect.stringContaining('rule denies'), expect.stringContaining('protected')]);
  expect(has('hooked')).toBe(false);
  expect(server.requests[0]?.toolNames).not.toContain('activate_skill');
  expect(stderr).toMatch(/Ignored .*settings\.local\.json.*--trust[\s\S]*Ignored \.\.\/\.banana\/commands/);
});

test('nothing above the repository counts, nor above a folder that is in none', async () => {
  const outer = { [`../${SETTINGS}`]: '{"permissions": {"deny": ["touch"]}}' };

  for (const machine of [repository(outer), createMachine(outer)]) {
    expect((await runCalls(machine, [shell('touch a')], ['--trust'])).has('a')).toBe(true);
  }
});

test('the question about trust shows each file', async () => {
  const machine = repository({ [SETTINGS]: { yolo: true }, [`web/${SETTINGS}`]: { theme: 'light' } });
  const { questions } = await openChat(machine, await modelServer([]), {
    workspace: 'web',
    answer: () => true,
  });

  expect(questions).toMatchObject([
    { details: expect.stringMatching(/project\/\.banana.*\nyolo: .*web\/\.banana.*\ntheme: /s) },
  ]);
});

test('trust in the root reaches a subfolder, and trust in a subfolder does not reach the root', async () => {
  const machine = repository({
    'web/.banana/commands/own.md': 'Own.',
    'api/.banana/commands/api.md': 'Api.',
  });
  const server = await modelServer([]);

  async function start(workspace: string, answer: boolean) {
    const { client, questions } = await openChat(machine, server, { workspace, answer: () => answer });
    const names = (await client.listCommands()).map(({ name }) => name);

    return { questions, names: names.filter((name) => ['/fix', '/own', '/api'].includes(name)).sort() };
  }

  await start('web', true);
  machine.write(DEFINITIONS);

  expect(await start('web', false)).toMatchObject({
    questions: [{ details: expect.stringContaining(`${join(machine.project)} has .banana/commands`) }],
    names: ['/own'],
  });
  expect((await start('web', true)).names).toEqual(['/fix', '/own']);
  expect(await start('api', false)).toEqual({ questions: [], names: ['/api', '/fix'] });
});

test("a subfolder that names another provider gets neither the root's model nor its key", async () => {
  const machine = repository({
    [SETTINGS]: { provider: 'openai', model: 'gpt-x', apiKey: 'sk-of-the-root-0123456789' },
    [`web/${SETTINGS}`]: { provider: 'claude' },
  });
  const host = { env: machine.env, cwd: join(machine.project, 'web'), home: machine.home };
  const { settings } = await loadWithoutAsking(
    { host, interactive: false, choice: {}, trust: true },
    () => {},
  );

  expect(settings).toEqual({ provider: 'claude' });
});

test("in a worktree the root's paths and hooks are those of the copy", async () => {
  const machine = repository({
    [SETTINGS]: {
      permissions: { protectedPaths: ['web/private'] },
      hooks: {
        beforeTool: [{ matcher: 'write_file', command: 'echo "$PWD holds $(ls -A | xargs)" >&2; exit 2' }],
      },
    },
    'web/private/a': 'plum',
  });

  execFileSync(
    'sh',
    ['-c', 'git add . && git -c user.name=Test -c user.email=test@example.com commit -qm First'],
    {
      cwd: machine.project,
      env: machine.env,
    },
  );

  const calls = [read('private/a'), read(join(machine.project, 'web/private/a')), write('a', '')];
  const { results } = await runCalls(machine, calls, [...IN_WEB, '--worktree']);

  expect(results).toEqual(
    ['protected', 'protected', 'holds .banana .git web'].map((text) => expect.stringContaining(text)),
  );
  expect(results[2]).not.toContain(machine.project);
});
