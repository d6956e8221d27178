import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read, serverFlags } from '../../support/calls.ts';
import { openChat } from '../../support/engine.ts';
import { createMachine, writeFiles } from '../../support/machine.ts';
import { modelServer } from '../../support/model-server/for-test.ts';
import type { Reply } from '../../support/model-server/index.ts';

/** `rules` are the words such as RULE_A that the model was sent, in order. */
async function run(machine: ReturnType<typeof createMachine>, replies: Reply[] = [], workspace = '.') {
  const server = await modelServer([...replies, { text: 'Done.' }]);
  const args = ['run', '--workspace', workspace, '--prompt', 'Go.', ...serverFlags(server)];
  const { code, stderr } = await machine.run(args);

  expect(code).toBe(0);

  return { rules: server.requests.at(-1)?.raw.match(/RULE_\w+/g) ?? [], stderr };
}

test('imports are followed from the file that names them, each once, through cycles', async () => {
  const machine = createMachine({
    'AGENTS.md':
      '\ufeffRULE_TOP\r\nSee @docs/style.md, **@docs/bold.md** and (@"docs/my notes.md").\r\n- @package.json\r\n',
    'docs/style.md': 'RULE_STYLE @../AGENTS.md @naming.md#files',
    'docs/naming.md': 'RULE_NAMING @./style.md',
    'docs/bold.md': '| RULE_BOLD | @naming.md |',
    'docs/my notes.md': 'RULE_NOTES',
    'package.json': '{"name": "RULE_PACKAGE @docs/unwanted.md "}',
    'docs/unwanted.md': 'RULE_UNWANTED',
  });

  expect(await run(machine)).toEqual({
    rules: ['TOP', 'STYLE', 'NAMING', 'BOLD', 'NOTES', 'PACKAGE'].map((name) => `RULE_${name}`),
    stderr: '',
  });
});

test('code, comments, addresses, handles and packages import nothing and warn of nothing', async () => {
  const text = [
    'Not `@a.md`, ``x ` @a.md``, \\@a.md or me@a.md. Ask @alice about @types/node and @app.route.',
    '```\n@a.md\n```',
    '~~~sh\n@a.md\n~~~',
    '    @a.md',
    '- item\n\n  ````\n  ```\n  @a.md\n  ````',
    '<!-- @a.md -->',
  ].join('\n\n');

  expect(await run(createMachine({ 'AGENTS.md': text, 'a.md': 'RULE_A' }))).toEqual({
    rules: [],
    stderr: '',
  });
});

test("a repository's file reaches no protected path and nothing outside, by name or by link", async () => {
  const names = [
    '.env',
    'env.md',
    '.git/config',
    'private/a.md',
    '../home/a.md',
    '~/a.md',
    'out/a.md',
    'gone.md',
  ];
  const machine = createMachine({
    'AGENTS.md': '@inner.md',
    'inner.md': names.map((name) => `@${name}`).join('\n'),
    '.env': 'RULE_ENV',
    '.git/config': '# RULE_GIT',
    'private/a.md': 'RULE_PRIVATE',
  });

  machine.configure({ permissions: { protectedPaths: ['private/'] } });
  writeFiles(machine.home, { 'a.md': 'RULE_HOME' });
  symlinkSync('.env', join(machine.project, 'env.md'));
  symlinkSync(machine.home, join(machine.project, 'out'));

  const { rules, stderr } = await run(machine);

  expect(rules).toEqual([]);
  expect(stderr.match(/\S+(?= was not imported into inner\.md)/g)).toEqual(names);
});

test("the user's own file imports from anywhere but a protected path, and lends the repository no such right", async () => {
  const machine = createMachine({ 'team.md': 'RULE_TEAM @~/diary.md' });

  writeFiles(machine.home, {
    'a.md': 'RULE_A @b.md',
    'b.md': 'RULE_B',
    'c.md': 'RULE_C',
    'diary.md': 'RULE_DIARY',
    '.ssh/notes.md': 'RULE_SSH',
  });
  writeFiles(machine.configDirectory, {
    'AGENTS.md': '@~/a.md @~/c.md @beside.md @config.json @~/.ssh/notes.md @~/../project/team.md',
    'beside.md': 'RULE_BESIDE',
    'config.json': '{"plugin": "RULE_CONFIG"}',
  });

  expect((await run(machine)).rules).toEqual(['RULE_A', 'RULE_B', 'RULE_C', 'RULE_BESIDE', 'RULE_TEAM']);
});

test.each([
  ['nest 5 deep', 5, (index: number) => `RULE_${index} @${index + 1}.md`, '@0.md'],
  ['add up to 50 files', 50, (index: number) => `RULE_${index}`, undefined],
  ['200000 characters', 6, (index: number) => `RULE_${index} ${'x'.repeat(30_000)}`, undefined],
])('the limit "%s" holds and is named', async (limit, count, textOf, top) => {
  const files = Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`${index}.md`, textOf(index)]));
  const all = Object.keys(files).map((name) => `@${name}`);
  const { rules, stderr } = await run(createMachine({ ...files, 'AGENTS.md': top ?? all.join('\n') }));

  expect(rules).toHaveLength(count);
  expect(stderr).toContain(limit);
});

test('instruction files count in any letter case, above and below the workspace, with their imports', async () => {
  const machine = createMachine({
    '.git/HEAD': '',
    'agents.md': 'RULE_ROOT',
    'banana.md': 'RULE_OWN',
    'web/Agents.MD': 'RULE_WEB',
    'web/src/agents.md': 'RULE_NESTED @../../shared.md',
    'web/src/a.ts': '',
    'shared.md': 'RULE_SHARED',
  });

  writeFiles(machine.configDirectory, { 'agents.md': 'RULE_USER' });

  expect((await run(machine, [{ calls: [read('src/a.ts')] }], 'web')).rules).toEqual(
    ['USER', 'ROOT', 'OWN', 'WEB', 'NESTED', 'SHARED'].map((name) => `RULE_${name}`),
  );
});

test('skills and commands count in any letter case', async () => {
  const machine = createMachine({
    '.banana/Commands/Fix.MD': 'Mend $1.',
    '.banana/SKILLS/deploy/Skill.md': '---\nname: deploy\ndescription: RULE_SKILL\n---\nDeploy.',
  });
  const server = await modelServer([{ text: 'Done.' }]);

  await machine.run(['-p', '/fix 12', '--trust', ...serverFlags(server)]);

  expect(server.requests[0]?.messages[0]?.text).toBe('Mend 12.');
  expect(server.requests[0]?.raw).toContain('RULE_SKILL');
});

test('claude.md is merged into the banana.md that is there; its import is listed, and a change reaches the model', async () => {
  const machine = createMachine({ 'claude.md': '@style.md', 'banana.md': 'Mine.\n', 'style.md': 'RULE_OLD' });
  const server = await modelServer(() => ({ text: 'Done.' }));
  const chat = await openChat(machine, server, { answer: () => true });

  await chat.send('one');
  machine.write({ 'style.md': 'RULE_NEW' });
  await chat.send('two');

  expect(machine.read('banana.md')).toContain('Imported from CLAUDE.md');
  expect((await chat.command('/instructions')).text).toMatch(/^banana\.md: .*\nstyle\.md: 8 characters$/);
  expect(server.requests.at(-1)?.raw.match(/RULE_\w+/g)).toEqual(['RULE_OLD', 'RULE_NEW']);
});
