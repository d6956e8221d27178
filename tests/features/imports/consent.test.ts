// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the variables of Claude Code
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read, shell } from '../../support/calls.ts';
import { writeFiles } from '../../support/machine.ts';
import { sample } from '../mcp/setup.ts';
import { asFiles, hook, setUpOthers } from './set-up.ts';

const GUARD = hook('PreToolUse', 'echo guarded >&2; exit 2', 'Read');
const SETTINGS = { hooks: GUARD, permissions: { allow: ['Bash(touch *)'] } };
const PROJECT = { a: 'plain', '.claude/settings.json': SETTINGS, '.claude/commands/ship.md': 'Ship.' };

type Chat = Awaited<ReturnType<Awaited<ReturnType<typeof setUpOthers>>['open']>>;

async function serversOf(chat: Chat) {
  const report = async () => (await chat.command('/mcp')).text ?? '';

  await expect.poll(report, { timeout: 40_000 }).not.toContain('is connecting');

  return [...(await report()).matchAll(/✓ (\S+)/g)].map(([, name]) => name);
}

test('one question shows all that a project loosens or runs, and only what is new is asked about again', async () => {
  const { open, machine } = await setUpOthers({
    ...PROJECT,
    '.mcp.json': { mcpServers: { db: sample().entry } },
  });
  const chat = await open();

  expect(chat.questions).toMatchObject([
    {
      title: 'Trust this folder?',
      details: expect.stringMatching(
        /allow Bash\(touch \*\).*PreToolUse Read: echo guarded.*server db: .*sample-server.*commands: ship/s,
      ),
    },
  ]);
  expect(await serversOf(chat)).toEqual(['db']);
  expect(await chat.call(read('a'))).toContain('guarded');
  expect(await chat.call(shell('touch b'))).toContain('Exit code 0');
  expect((await open()).questions).toEqual([]);

  machine.write(asFiles({ '.claude/settings.local.json': { permissions: { allow: ['Bash(mkdir *)'] } } }));

  const later = await open({ answer: (question) => (question.kind === 'confirm' ? false : null) });

  expect(later.questions).toMatchObject([{ details: expect.not.stringContaining('touch') }]);
  expect(await later.call(shell('mkdir c'))).toBe('asked');
  expect(await later.call(read('a'))).toContain('guarded');
  expect((await open()).questions).toEqual([]);
});

test.each([{ interactive: false }, { answer: () => false }])(
  'with no trust nothing is loosened or run: %j',
  async (options) => {
    const server = sample();
    const { open } = await setUpOthers({ ...PROJECT, '.mcp.json': { mcpServers: { db: server.entry } } });
    const chat = await open(options);

    expect(await chat.call(read('a'))).toContain('plain');
    expect(await serversOf(chat)).toEqual([]);
    expect((await chat.command('/permissions')).text).not.toContain('touch');
    await expect(chat.command('/ship')).rejects.toThrow('There is no command');
    expect(await chat.report()).toContain('– allow Bash(touch *) (folder not trusted)');
    expect(chat.notices).toEqual('interactive' in options ? [expect.stringContaining('Pass --trust')] : []);
  },
);

test('what is in the home is off with nobody to ask, even under --trust, and is offered once', async () => {
  const { open } = await setUpOthers({ a: 'plain' }, { '.claude/settings.json': SETTINGS });
  const script = await open({ interactive: false, trust: true });

  expect(await script.call(read('a'))).toContain('plain');
  expect(script.notices).toEqual([expect.stringContaining('~/.claude/settings.json are off')]);
  expect((await open({ answer: () => false })).questions).toHaveLength(1);

  const chat = await open({ answer: (question) => (question.kind === 'checklist' ? ['1'] : null) });

  expect(chat.questions).toEqual([]);
  expect((await chat.command('/import choose')).text).toMatch(/– allow Bash\(touch \*\) \(off\)\n {2}✓ hook/);
  expect(await chat.call(read('a'))).toContain('guarded');
  expect(await (await open({ interactive: false })).call(read('a'))).toContain('guarded');
});

test("the servers of both programs start, with their tokens never shown and Codex's choice of tools kept", async () => {
  const { open, machine, tools } = await setUpOthers();
  const { command, args } = sample({ tools: ['kept', 'dropped'] }).entry;
  const mine = { ...sample().entry, env: { TOKEN: 'hunter2' } };

  writeFiles(
    machine.home,
    asFiles({
      '.claude.json': {
        history: 'x'.repeat(2_000_000),
        mcpServers: { mine, unwanted: mine },
        projects: {
          [machine.project]: { mcpServers: { here: mine }, disabledMcpServers: ['unwanted'] },
          '/elsewhere': { mcpServers: { there: mine } },
        },
      },
      '.codex/config.toml': `[mcp_servers.codex]\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\nenabled_tools = ["kept"]\n[mcp_servers.off]\ncommand = "x"\nenabled = false`,
    }),
  );

  const chat = await open();

  expect(await serversOf(chat)).toEqual(['codex', 'mine', 'here']);
  expect(JSON.stringify([chat.questions, await chat.report()])).not.toContain('hunter2');
  await chat.send('Go.');
  expect(tools()).toContain('kept');
  expect(tools()).not.toContain('dropped');
  expect(await chat.call(read('~/.claude.json'))).toBe('asked');
});

test('an installed plugin brings its commands, agents, skills, hooks and servers, and one that is off brings none', async () => {
  const { open, machine, system, server } = await setUpOthers({ a: 'plain' });
  const root = join(machine.home, '.claude/plugins/cache/acme/kit/1.0.0');
  const install = [{ scope: 'user', installPath: root }];

  writeFiles(
    root,
    asFiles({
      '.claude-plugin/plugin.json': { name: 'kit', commands: ['./more/extra.md', '../outside.md'] },
      '../outside.md': 'Outside.',
      'more/extra.md': 'See ${CLAUDE_PLUGIN_ROOT}.',
      'agents/scout.md': '---\ndescription: Scouts\n---\nScout.',
      'skills/pdf/SKILL.md': '---\ndescription: Reads PDFs\n---\nRead.',
      'skills/pdf/forms.md': 'About forms.',
      'hooks/hooks.json': {
        hooks: hook('PreToolUse', 'cat "${CLAUDE_PLUGIN_ROOT}/why" >&2; exit 2', 'Bash'),
      },
      why: 'kit says no',
      '.mcp.json': { db: sample().entry },
    }),
  );
  writeFiles(
    machine.home,
    asFiles({
      '.claude/settings.json': { enabledPlugins: { 'kit@acme': true, 'old@acme': false } },
      '.claude/plugins/installed_plugins.json': {
        version: 2,
        plugins: { 'kit@acme': install, 'old@acme': install },
      },
    }),
  );

  const chat = await open();

  expect(chat.questions).toHaveLength(1);
  expect(await serversOf(chat)).toEqual(['plugin_kit_db']);
  expect(await chat.command('/kit:extra')).toEqual({ send: `See ${root}.` });
  await expect(chat.command('/kit:outside')).rejects.toThrow('There is no command');
  expect(await chat.call(shell('true'))).toContain('kit says no');
  expect(await chat.call(read(join(root, 'skills/pdf/forms.md')))).toContain('About forms.');
  expect(system()).toContain('- kit:pdf: Reads PDFs');
  expect(server.requests.at(-1)?.raw).toContain('kit:scout (Scouts)');
  expect(await chat.report()).not.toContain('old@acme');
});

test('the one setting turns all of it off', async () => {
  const { open, machine, system } = await setUpOthers(
    { ...PROJECT, 'CLAUDE.md': 'Use tabs.' },
    { '.claude/settings.json': SETTINGS },
  );

  machine.configure({ importOtherAgents: false, autoTitle: false });

  const chat = await open({ trust: true, interactive: false });

  expect(await chat.call(read('a'))).toContain('plain');
  expect(system()).not.toContain('Use tabs.');
  await expect(chat.command('/ship')).rejects.toThrow('There is no command');
  expect(chat.notices).toEqual([]);
});

test("started in the home, its files are the user's and need no folder trust", async () => {
  const { open, machine } = await setUpOthers({}, { '.claude/commands/ship.md': 'Ship.' });
  const chat = await open({ workspace: machine.home });

  expect(await chat.command('/ship')).toEqual({ send: 'Ship.' });
  expect(chat.questions).toEqual([]);
});

test('a moved home is followed, and the keys in it are protected', async () => {
  const { open } = await setUpOthers({ 'moved/commands/ship.md': 'Ship.', 'moved/.credentials.json': '{}' });
  const chat = await open({ env: { CLAUDE_CONFIG_DIR: '../project/moved' } });

  expect(await chat.command('/ship')).toEqual({ send: 'Ship.' });
  expect(await chat.call(read('moved/.credentials.json'))).toBe('asked');
});
