/** The built program in a repository that was set up for Claude Code, with the protocol's reference server. */
import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accept, hook, setUpOthers } from '../features/imports/set-up.ts';
import { read, resultsSent, serverFlags, shell } from '../support/calls.ts';
import { mcpPrograms } from './mcp-supplies.ts';

const program = mcpPrograms();

const GUARD = `#!/usr/bin/env node
const { tool_input } = JSON.parse(require('node:fs').readFileSync(0, 'utf8'));

if (tool_input.command.includes('grep')) {
  console.error('Use rg.');
  process.exit(2);
}
`;

test('after one trust question all of it works, and git sees no change', async () => {
  const { machine, open, replies, server, system } = await setUpOthers({
    'CLAUDE.md': 'Use tabs.',
    'private/plan.txt': 'hush',
    '.mcp.json': {
      mcpServers: { all: { command: process.execPath, args: [program('mcp-server-everything')] } },
    },
    '.claude/hooks/guard.cjs': GUARD,
    '.claude/settings.json': {
      permissions: { allow: ['mcp__all__echo'], deny: ['Read(/private/**)'] },
      hooks: hook('PreToolUse', '"$CLAUDE_PROJECT_DIR"/.claude/hooks/guard.cjs', 'Bash'),
    },
    '.claude/commands/go.md': 'Last commit: !`git log --format=%s`',
    '.claude/agents/scout.md': '---\ndescription: Scouts\n---\nScout.',
    '.agents/skills/tidy/SKILL.md': '---\ndescription: Tidies\n---\nTidy.',
  });
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: machine.project,
      env: machine.env,
      encoding: 'utf8',
    });

  chmodSync(join(machine.project, '.claude/hooks/guard.cjs'), 0o755);
  git('init', '-b', 'main');
  git('add', '.');
  git('commit', '-m', 'Begin');

  const chat = await open({ answer: accept });

  await chat.client.close();
  replies.push({
    calls: [
      { name: 'call_mcp_tool', args: { name: 'echo', arguments: { message: 'ripe' } } },
      shell('grep a CLAUDE.md'),
      read('private/plan.txt'),
    ],
  });

  expect(chat.questions).toMatchObject([
    { title: 'Trust this folder?' },
    { title: 'Merge CLAUDE.md into BANANA.md?' },
  ]);
  expect(await machine.run(['-p', '/go', ...serverFlags(server)])).toMatchObject({
    code: 0,
    stdout: 'Done.\n',
  });
  expect(server.requests[0]?.messages[0]?.text).toContain('Last commit: Begin');
  expect(server.requests[0]?.raw).toContain('scout (Scouts)');
  expect(system()).toMatch(/Use tabs\..*- tidy: Tidies/s);
  expect(resultsSent(server)).toEqual(
    ['Echo: ripe', 'Use rg.', 'read:./private/**'].map((text) => expect.stringContaining(text)),
  );
  expect((await machine.run(['mcp', 'list'])).stdout).toContain('all is connected');
  expect(git('status', '--porcelain', '--ignored')).toBe('');
});
