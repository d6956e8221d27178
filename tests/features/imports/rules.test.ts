import { join } from 'node:path';
import { expect, test } from 'vitest';
import { read, shell, write } from '../../support/calls.ts';
import { setUpOthers } from './set-up.ts';

const SETTINGS = '.claude/settings.json';
const DENIED = /rule/;
const FILES = { 'secrets/a.txt': 'hush', 'app/secrets/b.txt': 'hush', 'app/c.txt': 'plain' };

test.each([
  ['Bash(git push:*)', shell('git push origin')],
  ['Bash(touch a)', shell('true && touch a')],
  ['Bash(echo * | sh)', shell('echo true |sh')],
  ['Bash(* --force)', shell('touch a --force')],
  ['Bash', shell('true')],
  ['Read(./secrets/**)', read('secrets/a.txt')],
  ['Read(/secrets/*.txt)', shell('cat secrets/a.txt')],
  ['Read(secrets/**)', read('app/secrets/b.txt')],
  ['Read(b.txt)', read('app/secrets/b.txt')],
  ['Read(~/notes/**)', read('~/notes/a')],
  ['Edit(/app/**)', write('app/new.txt', 'x')],
  ['Write(*.lock)', write('app/yarn.lock', 'x')],
  ['Agent', { name: 'delegate_task', args: { task: 'Look.' } }],
])('the deny rule %s holds with no trust, even under YOLO', async (rule, call) => {
  const { open } = await setUpOthers(
    { ...FILES, [SETTINGS]: { permissions: { deny: [rule] } } },
    { 'notes/a': '' },
  );
  const chat = await open({ interactive: false, yolo: true });

  expect(await chat.call(call)).toMatch(DENIED);
  expect(await chat.call(read('app/c.txt'))).toContain('plain');
  expect(chat.notices).toEqual([]);
});

test("from a subfolder, a project's paths still start at the folder that holds .claude", async () => {
  const { open, machine } = await setUpOthers({
    ...FILES,
    [SETTINGS]: { permissions: { deny: ['Read(/secrets/**)'] } },
  });
  const chat = await open({ workspace: join(machine.project, 'app'), yolo: true });

  expect(await chat.call(read('../secrets/a.txt'))).toMatch(DENIED);
  expect(await chat.call(read('secrets/b.txt'))).toContain('hush');
});

test.each([
  ['Bash(touch a)', shell('touch a'), shell('touch a b')],
  ['Bash(touch a *)', shell('touch a b'), shell('touch b')],
  ['Bash(touch * z)', shell('touch a b z'), shell('touch a z b')],
  ['Edit(src/**)', write('src/a', 'x'), write('app/src/a', 'x')],
  ['Edit', write('a', 'x'), write(SETTINGS.replace('.json', '.local.json'), '{}')],
])('the allow rule %s allows no more than it says', async (rule, allowed, other) => {
  const { open } = await setUpOthers({ [SETTINGS]: { permissions: { allow: [rule] } } });
  const chat = await open();

  expect(await chat.call(allowed)).not.toBe('asked');
  expect(await chat.call(other)).toBe('asked');
});

test.each([
  ['Bash(touch b *)', shell('true && touch b')],
  ['Bash(touch b *)', shell('"$(echo touch)" b')],
  ['Edit(/app/**)', write('app/new.txt', 'x')],
  ['Read(b.txt)', shell('cat app/secrets/b.txt')],
  ['Write', write('new.txt', 'x')],
])('the ask rule %s beats an allow rule and YOLO', async (rule, call) => {
  const permissions = { ask: [rule], allow: ['Bash', 'Edit'] };
  const chat = await (await setUpOthers({ ...FILES, [SETTINGS]: { permissions } })).open({ yolo: true });

  expect(await chat.call(shell('touch a'))).toContain('Exit code 0');
  expect(await chat.call(call)).toBe('asked');
});

test.each([
  ['{"permissions": {"deny": ["Bash(rm *)"]'],
  ['{"permissions": {"deny": [1]}}'],
  ['{"permissions": {"deny": ["Bash(rm -rf"]}}'],
  [Buffer.from('\ufeff{"permissions": {"deny": []}}', 'utf16le')],
])('a file that may hold a deny rule and is not understood stops the start: %s', async (text) => {
  const { open, machine } = await setUpOthers({ [SETTINGS]: text });

  await expect(open()).rejects.toThrow(/settings\.json.*importOtherAgents/);
  machine.configure({ importOtherAgents: false });
  expect(await (await open()).report()).toContain('importOtherAgents is off');
});

test('any other faulty file is named in a warning that quotes nothing of it', async () => {
  const { open } = await setUpOthers(
    { [SETTINGS]: '{"hooks": ', '.mcp.json': '[]' },
    { '.claude.json': '{"key": hunter2', '.codex/config.toml': 'a = 1\nkey = hunter2' },
  );
  const { notices } = await open();

  expect(notices.map((text) => /[\w.]+\.(json|toml)(:\d)?/.exec(text)?.[0])).toEqual([
    'settings.json:1',
    '.claude.json',
    'config.toml:2',
    '.mcp.json:1',
  ]);
  expect(notices.join()).not.toContain('hunter2');
});

test('a file with a BOM and CRLF is read, /import names what has no effect, and /permissions names the file', async () => {
  const permissions = {
    deny: ['Bash(rm *)', 'PowerShell(rm *)'],
    allow: ['Bash(a | b)'],
    defaultMode: 'plan',
  };
  const text = JSON.stringify({ permissions, env: { TOKEN: 'hunter2' } }, null, 1).replaceAll('\n', '\r\n');
  const chat = await (await setUpOthers({ [SETTINGS]: `\ufeff${text}` })).open();

  expect((await chat.report())?.split('\n')).toEqual([
    SETTINGS,
    '  ✓ deny Bash(rm *)',
    '  ✗ not supported: env',
    '  ✗ not supported: permissions.defaultMode',
    '  ✗ not supported: deny PowerShell(rm *)',
    '  ✗ not supported: allow Bash(a | b)',
  ]);
  await expect(chat.command('/permissions revoke 1')).rejects.toThrow(
    /settings.json, which Banana never writes/,
  );
});
