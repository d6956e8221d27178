/** Where other agents keep the user's own files. */
import { join, resolve } from 'node:path';
import type { Host } from '../../protocol/host.ts';

export function claudeHome({ env, home }: Host): string {
  return resolve(home, env.CLAUDE_CONFIG_DIR?.trim() || '.claude');
}

/** Claude Code's own state, which lists the user's MCP servers. */
export function claudeStatePath({ env, home }: Host): string {
  return join(resolve(home, env.CLAUDE_CONFIG_DIR?.trim() || '.'), '.claude.json');
}

export function codexHome({ env, home }: Host): string {
  return resolve(home, env.CODEX_HOME?.trim() || '.codex');
}
