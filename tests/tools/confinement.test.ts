import { existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { sandboxSettingsSchema } from '../../src/config/settings.ts';
import { temporaryDirectory } from '../support/machine.ts';
import { createProject } from './project.ts';

const COMMAND_TOOLS = ['execute_command', 'execute_command_in_terminal'];
const onLinux = test.runIf(process.platform === 'linux');

test.each(COMMAND_TOOLS)('%s passes on the request to run outside, and the exit code', async (tool) => {
  const call = await createProject().prepare(tool, { command: 'exit 4', outside_sandbox: 'true' });

  expect(call.effects).toMatchObject([{ kind: 'command', outsideSandbox: true }]);
  expect((await call.run()).exitCode).toBe(4);
});

onLinux.each(COMMAND_TOOLS)('without bubblewrap, a confined %s does not run', async (tool) => {
  const { call, path, workspace } = createProject({}, { PATH: temporaryDirectory() });
  const reason = 'bubblewrap is not installed. Install it with: sudo apt install bubblewrap';

  expect(await workspace.sandboxAvailability()).toEqual({ available: false, reason });
  expect(await call(tool, { command: ': > ran' }, { confinement: 'sandbox' })).toMatchObject({
    isError: true,
    text: expect.stringContaining(reason),
  });
  expect(existsSync(path('ran'))).toBe(false);
});

onLinux('where namespaces are off, the reason says so in one line', async () => {
  const folder = temporaryDirectory();
  const script = '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1';

  for (const name of ['bwrap', 'nsenter', 'env', 'bash']) {
    writeFileSync(join(folder, name), script, { mode: 0o755 });
  }

  expect(await createProject({}, { PATH: folder }).workspace.sandboxAvailability()).toEqual({
    available: false,
    reason: expect.stringMatching(/^[^\n]*uid map[^\n]*user namespaces[^\n]*$/),
  });
});

test('an allowed host is a name with an optional port, which loopback needs', () => {
  const isValid = (host: string) => sandboxSettingsSchema.safeParse({ allowedHosts: [host] }).success;

  expect(['Example.com', '*.example.com', 'localhost:5432'].every(isValid)).toBe(true);
  expect(['https://example.com', '*', 'localhost', ''].filter(isValid)).toEqual([]);
});

test('saving long output removes that of chats untouched for a week', async () => {
  const { call, workspace } = createProject();
  const parent = dirname(workspace.scratchDirectory);

  for (const days of [6, 8]) {
    const folder = join(parent, `${days} days`);
    const seconds = Date.now() / 1000 - days * 24 * 60 * 60;

    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, 'output.log'), '');
    utimesSync(folder, seconds, seconds);
  }

  await call('execute_command', { command: 'true' });
  expect(readdirSync(parent).sort()).toEqual(['6 days', '8 days']);
  await call('execute_command', { command: 'seq 100000' });
  expect(readdirSync(parent).sort()).toEqual(['6 days', 'chat']);
});
