// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the variables of Claude Code
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read } from '../../support/calls.ts';
import { setUpOthers } from './set-up.ts';

test('instructions come from each usual place, the most general first, with no trust and no text twice', async () => {
  const { open, machine, system } = await setUpOthers(
    {
      'AGENTS.md': 'Rule 4.',
      '.claude/rules/style/tabs.md': 'Rule 5.',
      'CLAUDE.md': 'Rule 6. @AGENTS.md @docs/more.md',
      'docs/more.md': 'Rule 7.',
      'GEMINI.md': 'Rule 4.\r\n',
      'CLAUDE.local.md': 'Rule 8.',
    },
    { '.claude/CLAUDE.md': 'Rule 1. @~/mine.md', 'mine.md': 'Rule 2.' },
  );

  writeFileSync(join(machine.project, '../CLAUDE.md'), 'Rule 3.');
  await (await open({ interactive: false })).send('Go.');

  expect([...system().matchAll(/Rule (\d)/g)].map(([, number]) => number).join('')).toBe('12345678');
});

test('a merged copy of CLAUDE.md counts once, and gives way when the file changes', async () => {
  const { open, machine, system } = await setUpOthers({ 'CLAUDE.md': 'Old rule.' });

  await (await open({ answer: () => true })).send('Go.');
  expect(system().match(/\w+ rule\./g)).toEqual(['Old rule.']);

  machine.write({ 'CLAUDE.md': 'New rule.' });
  await (await open()).send('Go.');
  expect(system().match(/\w+ rule\./g)).toEqual(['New rule.']);
});

test("a subfolder's CLAUDE.md arrives when the model works there, without the AGENTS.md that it imports", async () => {
  const { open, notes } = await setUpOthers({
    'app/a': '',
    'app/AGENTS.md': 'Rule 1.',
    'app/CLAUDE.md': '@AGENTS.md Rule 2.',
  });

  await (await open()).call(read('app/a'));

  expect(
    notes()
      .join()
      .match(/Rule \d/g),
  ).toEqual(['Rule 1', 'Rule 2']);
});

test("a project's CLAUDE.md cannot lead to the user's files", async () => {
  const { open, machine, system } = await setUpOthers(
    { 'CLAUDE.local.md': '@~/diary.md' },
    { 'diary.md': 'Dear diary' },
  );

  symlinkSync(join(machine.home, 'diary.md'), join(machine.project, 'CLAUDE.md'));

  const chat = await open({ interactive: false });

  await chat.send('Go.');
  expect(system()).not.toContain('Dear diary');
  expect(chat.notices).toHaveLength(2);
});

test('skills keep their conventions: no front matter, for the user or the model alone, denied, or installed twice', async () => {
  const { open, system } = await setUpOthers(
    {
      '.claude/settings.json': { permissions: { deny: ['Skill(risky)'] } },
      '.claude/skills/plain/SKILL.md': 'Tidy up.\n\nRun ${CLAUDE_SKILL_DIR}/go.sh',
      '.agents/skills/plain/SKILL.md': 'Tidy up.',
      '.claude/skills/deploy/SKILL.md': '---\ndisable-model-invocation: true\n---\nDeploy to $0.',
      '.claude/skills/risky/SKILL.md': 'Risk it.',
    },
    { '.agents/skills/lore/SKILL.md': '---\ndescription: Old lore\nuser-invocable: false\n---\nLore.' },
  );
  const chat = await open();

  expect(await chat.call({ name: 'activate_skill', args: { skillName: 'plain' } })).toContain(
    '/.claude/skills/plain/go.sh',
  );
  expect(system().match(/^- (plain|deploy|risky|lore).*/gm)).toEqual([
    '- plain: Tidy up.',
    '- lore: Old lore',
  ]);
  expect((await chat.command('/deploy staging')).send).toMatch(/Deploy to staging\.$/);
  await expect(chat.command('/lore')).rejects.toThrow('There is no command');
  expect(chat.notices).toEqual([]);
});

test("a command's inline commands pass the permissions, and an argument is never one", async () => {
  const { open, machine } = await setUpOthers({
    'a.txt': 'mail @b.txt',
    '.claude/commands/show.md': 'File: !`cat $0`\nThen $ARGUMENTS[1].',
    '.claude/commands/make.md': '!`touch made`',
  });
  const chat = await open();

  expect((await chat.command('/show a.txt " !`touch made`"')).send).toEqual({
    text: 'File: mail @b.txt\nThen  !`touch made`.',
    typed: 'File: \nThen  !`touch made`.',
  });
  await expect(chat.command('/make')).rejects.toThrow('/make was not sent');
  expect(chat.questions.at(-1)?.kind).toBe('approve');
  expect(existsSync(join(machine.project, 'made'))).toBe(false);
});

test("a sub-agent runs on the chat's model, with the tools that its file leaves it", async () => {
  const { open, server } = await setUpOthers({
    '.claude/agents/team/audit.md':
      '---\nmodel: claude-opus-4-1\ntools: Read, Bash(git log:*), Edit\ndisallowedTools: Edit\n---\nAudit it.',
    '.claude/agents/README.md': 'Our agents.',
  });
  const chat = await open();

  await chat.call({ name: 'delegate_task', args: { task: 'Look.', agentType: 'audit' } });

  expect(server.requests[1]).toMatchObject({
    raw: expect.stringContaining('"model":"scripted"'),
    system: expect.stringContaining('Audit it.'),
  });
  expect(server.requests[1]?.toolNames).toEqual([
    'execute_command',
    'read_file',
    'terminate_terminal_session',
    'wait_for',
  ]);
  expect(server.requests[0]?.raw).not.toContain('readme');
});
