import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sample } from '../../features/mcp/setup.ts';
import { webServer } from '../../features/mcp/web-server.ts';
import { startEditor } from '../../support/acp.ts';
import { serverFlags, shell, write } from '../../support/calls.ts';
import { createMachine, temporaryDirectory } from '../../support/machine.ts';
import { isRunning, processesIn } from '../../support/processes.ts';
import { openSession } from './open-session.ts';

const DONE = { text: 'Done.' };

test('a later process lists a session, replays it with its diffs and mode, and can delete it', async () => {
  const { machine, server, editor, session } = await openSession(
    [{ text: 'Now.', calls: [write('a', 'x')] }, DONE],
    {
      permit: () => 'once',
    },
  );

  await session.prompt('Write it.');
  await editor.agent.request('session/set_mode', { sessionId: session.id, modeId: 'ask' });
  expect(await editor.close()).toMatchObject({ code: 0, stderr: '' });

  const later = await startEditor(machine, serverFlags(server));
  const list = async (cwd?: string) => (await later.agent.request('session/list', { cwd })).sessions;

  expect(await list(machine.project)).toMatchObject([
    { sessionId: session.id, cwd: machine.project, title: 'Write it.' },
  ]);
  expect(await list(machine.home)).toEqual([]);

  const resumed = await later.load(session.id, 'session/resume');

  expect(resumed.text()).toBe('');

  const loaded = await later.load(session.id);

  expect(loaded.modes?.currentModeId).toBe('ask');
  expect([loaded.text('user_message_chunk'), loaded.text()]).toEqual(['Write it.', 'Now.Done.']);
  expect(loaded.calls()).toMatchObject([{ status: 'completed', content: [{ type: 'diff', newText: 'x' }] }]);
  expect(await list()).toHaveLength(1);

  await later.agent.request('session/delete', { sessionId: session.id });
  expect(await list()).toEqual([]);
  await expect(loaded.prompt('More')).rejects.toMatchObject({ code: -32002 });
  await expect(later.load(session.id)).rejects.toMatchObject({ code: -32002 });
});

test('each session works in its own directory, also at the same time', async () => {
  const { machine, editor, session } = await openSession(
    ({ messages }) =>
      messages.at(-1)?.role === 'tool' ? DONE : { calls: [write(messages.at(-1)?.text ?? '', '')] },
    { flags: ['--yolo'] },
  );
  const elsewhere = temporaryDirectory();
  const other = await editor.open({ cwd: elsewhere });

  await Promise.all([session.prompt('here'), other.prompt('there')]);

  expect([existsSync(join(machine.project, 'here')), existsSync(join(elsewhere, 'there'))]).toEqual([
    true,
    true,
  ]);
  expect([session, other].map((each) => each.calls().map(({ title }) => title))).toEqual([
    ['Write File here'],
    ['Write File there'],
  ]);
});

test("the editor's MCP servers serve its session, and end with it", async () => {
  const { entry, calls, pids } = sample({ tools: ['echo'] });
  const web = await webServer();
  const { editor } = await openSession(
    ({ messages, toolNames }) =>
      messages.at(-1)?.role === 'tool'
        ? DONE
        : { calls: toolNames.filter((name) => name.endsWith('echo')).map((name) => ({ name, args: {} })) },
    { permit: () => 'once' },
  );
  const session = await editor.open({
    mcpServers: [
      { name: 'ide', ...entry, env: [] },
      { name: 'web', type: 'http', url: web.url, headers: [{ name: 'X-Team', value: 'blue' }] },
    ],
  });

  await session.prompt('Use them.');

  expect([calls().length, web.calls.length, editor.permissions.length]).toEqual([1, 1, 2]);
  expect(web.requests[0]?.headers.get('x-team')).toBe('blue');

  await editor.agent.request('session/close', { sessionId: session.id });
  expect(pids().length).toBeGreaterThan(0);
  await expect.poll(() => pids().filter(isRunning)).toEqual([]);
});

test.runIf(process.platform === 'linux').each([
  ['closes its input', 0],
  ['sends SIGTERM', 143],
])('when the editor %s, the running command ends and so does the program', async (_name, code) => {
  const { machine, editor, session } = await openSession([{ calls: [shell('echo up; sleep 600')] }], {
    permit: () => 'once',
  });

  session.prompt('Run it.').catch(() => {});
  await expect.poll(() => JSON.stringify(session.calls()[0]?.content ?? '')).toContain('\\nup\\n');
  expect(processesIn(machine.project).length).toBeGreaterThan(1);

  if (code === 0) {
    editor.child.stdin.end();
  } else {
    editor.child.kill('SIGTERM');
  }

  expect(await editor.finished).toMatchObject({ code, stderr: '' });
  await expect.poll(() => processesIn(machine.project)).toEqual([]);
});

test('a session that cannot open names the cause, and the program goes on', async () => {
  const machine = createMachine();
  const editor = await startEditor(machine, []);

  await expect(editor.open()).rejects.toThrow('No model is set up');
  await expect(editor.open({ cwd: 'project' })).rejects.toThrow('absolute path');
  await expect(editor.open({ cwd: join(machine.project, 'gone') })).rejects.toThrow('does not exist');
  await expect(editor.load('../config')).rejects.toMatchObject({ code: -32002 });
  expect(await editor.close()).toMatchObject({ code: 0 });
});
