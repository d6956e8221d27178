import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runCalls } from '../permissions/headless.ts';
import { read } from '../support/calls.ts';
import { createMachine, writeFiles } from '../support/machine.ts';

const PROTECTING = '{"permissions": {"protectedPaths": ["données"]}}';
const OWN = '.config/banana-code';

test.each([
  [`${OWN}/config.json`, PROTECTING, 'latin1'],
  [`${OWN}/config.json`, `\ufeff${PROTECTING}`, 'utf16le'],
  [`${OWN}/project-grants.json`, '{"/données": []}', 'latin1'],
  [`${OWN}/mcp.json`, '{"mcpServers": {"a": {"command": "données"}}}', 'latin1'],
  [`${OWN}/credentials.json`, '// données\n{}', 'latin1'],
  ['.config/banya/config.yaml', 'shell:\n  blocked_commands: [cat données]\n', 'latin1'],
  ['../project/.banana/settings.local.json', PROTECTING, 'latin1'],
  ['../project/.banana/mcp.json', '{"mcpServers": {"a": {"command": "données"}}}', 'latin1'],
] as const)('%s that is not UTF-8 stops the start, and stays as it is', async (name, text, encoding) => {
  const machine = createMachine();
  const path = join(machine.home, name);
  const bytes = Buffer.from(text, encoding);

  writeFiles(machine.home, { [name]: bytes });

  const { code, stderr, server } = await runCalls(machine, [], ['--trust']);

  expect([code, server.requests.length]).toEqual([1, 0]);
  expect(stderr).toContain(`${path}: it is not UTF-8`);
  expect(readFileSync(path)).toEqual(bytes);
});

test('UTF-8 with a BOM protects the name however the disk composes it', async () => {
  const name = 'données'.normalize('NFD');
  const machine = createMachine({ [name]: 'plum' });

  writeFiles(machine.configDirectory, { 'config.json': `\ufeff${PROTECTING}` });

  expect((await runCalls(machine, [read(name)])).results).toEqual([expect.stringContaining('protected')]);
});
