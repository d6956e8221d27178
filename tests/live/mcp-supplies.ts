/** The protocol's own reference server and conformance suite. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, beforeEach } from 'vitest';
import { cached, run } from './supplies.ts';

const dependencies = {
  '@modelcontextprotocol/server-everything': '2026.8.31',
  '@modelcontextprotocol/conformance': '0.1.16',
  // The suite does not run on Node 20.
  node: '24.24.0',
};

/** Installs them before the file's tests, which are skipped where that fails. Gives a program's path. */
export function mcpPrograms() {
  let folder = '';
  let missing = '';

  beforeAll(async () => {
    try {
      folder = await cached(`mcp-${Object.values(dependencies).join('-')}`, (cwd) => {
        mkdirSync(cwd, { recursive: true });
        writeFileSync(
          join(cwd, 'package.json'),
          JSON.stringify({ dependencies, allowScripts: { node: true } }),
        );

        return run('npm', ['install', '--prefix', cwd, '--no-audit', '--no-fund'], { cwd });
      });
    } catch (error) {
      if (process.env.BANANA_REQUIRE_LIVE === '1') {
        throw error;
      }

      missing = `npm could not install the MCP programs: ${error}`;
    }
  });
  beforeEach(({ skip }) => skip(missing !== '', missing));

  return (name: 'node' | 'conformance' | 'mcp-server-everything') =>
    join(folder, 'node_modules', '.bin', name);
}
