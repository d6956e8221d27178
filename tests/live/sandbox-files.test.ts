import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { temporaryDirectory, writeFiles } from '../support/machine.ts';
import { ADVICE, createConfined, sandboxTest as test } from './sandbox-project.ts';

const REPOSITORY = 'git init -q; git commit -q --allow-empty -m first';

test('the workspace, temp, package caches and chosen paths are writable', async () => {
  const { run, read, home } = createConfined({}, { writablePaths: ['~/out'] });
  const temporary = temporaryDirectory();

  writeFiles(home, { 'out/.keep': '' });

  expect(await run(`echo a | tee a.txt "${temporary}/b" ~/.npm/c ~/out/d > /dev/stderr`)).toBe(
    'Exit code 0\na',
  );
  expect(read('a.txt')).toBe('a\n');
  expect([join(temporary, 'b'), join(home, '.npm/c'), join(home, 'out/d')].every(existsSync)).toBe(true);
});

test.each([
  'echo x > ~/note.txt',
  'touch ~/note.txt',
  'echo x | tee ~/note.txt | cat',
  `node -e 'fs.writeFileSync(process.env.HOME + "/note.txt", "x")'`,
])('a write elsewhere fails and is explained: %s', async (command) => {
  const { run, home } = createConfined();
  const text = await run(command);

  expect(text).toContain(`- ${home}/note.txt cannot be written`);
  expect(text).toContain(ADVICE);
  expect(existsSync(join(home, 'note.txt'))).toBe(false);
});

test.each([
  'exit 3',
  'cat missing.txt',
  'echo "Permission denied"; false',
  'echo "true" > a.sh; ./a.sh',
  'touch /usr/banana-test 2>/dev/null',
])(
  'a failure that names no refusal is told it was confined, with no advice to leave: %s',
  async (command) => {
    const text = await createConfined({ '.env': 'KEY=1' }).run(command);

    expect(text).toContain('[Confined by the sandbox: only the workspace');
    expect(text).not.toContain('outside_sandbox');
  },
);

test('neither a success nor an unconfined failure is told of the sandbox', async () => {
  const { run } = createConfined();

  expect(await run(`echo "if (code === 'EROFS') {"`)).not.toContain('sandbox');
  expect(await run('exit 3', 'none')).not.toContain('sandbox');
});

test('a read-only command can read and use temp, but not write to the workspace', async () => {
  const { run, read } = createConfined({ 'a.txt': 'old\n' });
  const text = await run(`cp a.txt "${temporaryDirectory()}" && cat a.txt && echo new > a.txt`, 'read-only');

  expect(text).toMatch(/^Exit code 1\nold\n[\s\S]*a\.txt cannot be written: the workspace is read-only/);
  expect(await run('sed -i s/old/new/ a.txt', 'read-only')).toMatch(/^- sed\w+ cannot be written/m);
  expect(read('a.txt')).toBe('old\n');
});

test('protected files cannot be read or changed by any name, and their templates can', async () => {
  const secrets = { '.env': 'SECRET', 'app/keys/tls.key': 'SECRET', 'private/a.txt': 'SECRET' };
  const { run, home, read, configDirectory } = createConfined(
    { ...secrets, '.env.example': 'template', 'tools/.env/bin/python': 'environment' },
    { protectedPaths: ['private/', '~/notes/*.txt'] },
  );

  writeFiles(home, { '.ssh/id': 'SECRET', 'notes/a.txt': 'SECRET', 'data/checkpoints/x': 'SECRET' });
  writeFiles(configDirectory, { 'config.json': 'SECRET', 'skills/a.md': 'skill' });

  const everything = await run('ln -s .env link; ln .env hard; cat link hard; grep -r "" . ~ 2>/dev/null');

  expect(everything).not.toContain('SECRET');
  expect(everything).toContain('template');
  expect(everything).toContain('environment');
  expect(await run(`cat "${configDirectory}/skills/a.md"`)).toBe('Exit code 0\nskill');
  expect(await run('cd app/keys && cat tls.key')).toContain('- app/keys/tls.key is protected');
  expect(await run('cat ~/.ssh/id')).toContain(`- ${home}/.ssh/id is protected`);

  await run('echo x > .env; rm -rf .env private; mv app moved');

  expect(Object.keys(secrets).map(read)).toEqual(Object.values(secrets));
});

test('a link from .banana into a protected folder does not open it', async () => {
  const { run, prepare } = createConfined({ 'private/sub/a': 'SECRET' }, { protectedPaths: ['./private'] });

  prepare('ln -s private/sub .banana');

  expect(await run('cat private/sub/a')).not.toContain('SECRET');
});

test('a secret that appears between commands is hidden from the next', async () => {
  const { run, write } = createConfined({ 'app/a.txt': '' });

  await run('true');
  write({ 'app/.env.local': 'SECRET' });

  expect(await run('cat app/.env.local')).toContain('Permission denied');
});

test('npm keeps its registry setting and loses its login', async () => {
  const { run, home } = createConfined();

  writeFiles(home, { '.npmrc': 'registry=http://mirror.test/\r\n//mirror.test/:_authToken=SECRET\r\n' });

  expect(await run('cat ~/.npmrc; npm config get registry')).toBe(
    'Exit code 0\nregistry=http://mirror.test/\nhttp://mirror.test/',
  );
});

test('saved output is readable, and our directories are not writable', async () => {
  const { run, workspace, configDirectory } = createConfined();
  const saved = /in (.*\.log)/.exec(await run('seq 100000'))[1];

  expect(await run(`tail -1 "${saved}"`)).toBe('Exit code 0\n100000');
  expect(await run(`touch "${saved}"`)).toMatch(/^Exit code 1/);
  expect(await run(`touch "${workspace.scratchDirectory}/../x"`)).toMatch(/^Exit code 1/);
  expect(await run(`touch "${configDirectory}/config.json"`)).toMatch(/^Exit code 1/);
});

test('git can commit, and the tree shows nothing of the sandbox, during a command or after', async () => {
  const { run, prepare, project } = createConfined({ 'a.txt': '', '.env': 'SECRET', '.gitignore': '.env' });
  const names = ['.env', '.git', '.gitignore', 'a.txt'];

  prepare(REPOSITORY);

  expect(await run('git add -A && git commit -qm second && git status --short && LC_ALL=C ls -A')).toBe(
    ['Exit code 0', ...names].join('\n'),
  );
  expect(readdirSync(project).sort()).toEqual(names);
  expect(prepare('git log --format=%s')).toBe('second\nfirst\n');
});

test.each([
  ['git config user.name other', '.git/config'],
  ['echo true > .git/hooks/pre-commit', '.git/hooks/pre-commit'],
  ['mv .git .old', '.git'],
  ['echo .. > .git/commondir', '.git/commondir'],
  ['echo true > nested/.git/hooks/pre-commit', 'nested/.git/hooks/pre-commit'],
  ['git -C libs/one config user.name other', '.git/modules/libs/one/config'],
  ['echo "gitdir: x" > libs/one/.git', 'libs/one/.git'],
  ['echo {} > .banana/settings.local.json', '.banana/settings.local.json'],
])('the controls of git and of Banana stay as they are: %s', async (command, path) => {
  const { run, prepare } = createConfined({ '.banana/notes.md': '' });
  const state = () => prepare('find . -type f ! -name "*.refused-*" -exec cksum {} + | sort');

  prepare(`${REPOSITORY}; mkdir nested; (cd nested; ${REPOSITORY})
    git -c protocol.file.allow=always submodule -q add ./nested libs/one`);

  const before = state();

  expect(await run(command)).toContain(`- ${path} `);
  expect(state()).toBe(before);
});

test('a .banana that a command creates is set aside under another name', async () => {
  const { run, path, read } = createConfined();
  const text = await run('mkdir .banana && echo {} > .banana/settings.local.json');

  expect(existsSync(path('.banana'))).toBe(false);
  expect(read(`${/renamed to (.*)/.exec(text)[1]}/settings.local.json`)).toBe('{}\n');
});

test.each([
  ['a linked worktree', 'git worktree add -q ../work', '../work'],
  ['a folder of a repository', 'mkdir app', 'app'],
  [
    'a submodule',
    'git clone -q . ../one; git -c protocol.file.allow=always submodule -q add "$PWD/../one"',
    'one',
  ],
])('in %s git can commit but not be configured', async (_, setUp, root) => {
  const { run, prepare } = createConfined({}, { root: `../home/main/${root}` });

  prepare(`mkdir ~/main; cd ~/main; ${REPOSITORY}; ${setUp}`);

  expect(await run('touch a && git add a && git commit -qm second')).toBe('Exit code 0');
  expect(await run('git config user.name other')).toContain(ADVICE);
  expect(await run('touch "$(git rev-parse --git-common-dir)/hooks/pre-commit"')).toContain(ADVICE);
  expect(await run('touch ~/main/a')).toContain(ADVICE);
});

test('a .git file that leads to an unrelated repository does not make it writable', async () => {
  const { run, prepare } = createConfined();

  prepare(`mkdir ~/other; echo "gitdir: $HOME/other/.git" > .git; cd ~/other; ${REPOSITORY}`);

  expect(await run('touch ~/other/.git/note')).toContain(ADVICE);
});

test('two workspaces in one process are each confined on their own terms', async () => {
  const first = createConfined();
  const second = createConfined();
  const results = await Promise.all([
    first.run(`touch a && ! touch "${first.home}/a" 2>/dev/null`),
    second.run('! touch a 2>/dev/null', 'read-only'),
  ]);

  expect(results).toEqual(['Exit code 0', 'Exit code 0']);
});
