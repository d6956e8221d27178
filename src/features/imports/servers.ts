/** MCP servers, as Claude Code and Codex list them. Our own loader checks the entries. */

import type { ImportedServer } from '../../engine/configuration/imported.ts';
import type { Findings, Source } from './findings.ts';
import { recordIn, textsIn } from './reading.ts';

export type ServerPlace = Pick<ImportedServer, 'folder' | 'variables'>;

/** The user's own entries hold their tokens, so only a project's are shown whole. */
function describe({ folder }: Source, entry: Record<string, unknown>): string {
  if (folder !== undefined) {
    return JSON.stringify(entry);
  }

  const address = textsIn(entry.url).map((url) => url.replace(/(?<=\/\/)[^/]*@|\?.*/g, ''));

  return [...textsIn(entry.command), ...textsIn(entry.args), ...address].join(' ');
}

export function addServers(findings: Findings, source: Source, servers: unknown, place: ServerPlace): void {
  for (const [name, value] of Object.entries(recordIn(servers))) {
    const entry = recordIn(value);
    const server = { ...place, name, entry, place: `${source.name} (${name})` };

    if (entry.headersHelper !== undefined) {
      findings.unsupported.push({ source, label: `${name}.headersHelper` });
    }

    if (entry.enabled !== false && entry.disabled !== true) {
      findings.offers.push({ source, label: `${name}: ${describe(source, entry)}`, kind: 'server', server });
    }
  }
}

export function without(servers: unknown, names: readonly string[]): Record<string, unknown> {
  return Object.fromEntries(Object.entries(recordIn(servers)).filter(([name]) => !names.includes(name)));
}

function fromCodex(entry: Record<string, unknown>): Record<string, unknown> {
  const { command, args, env, cwd, url, enabled } = entry;
  const headers = {
    ...recordIn(entry.http_headers),
    ...Object.fromEntries([
      ...Object.entries(recordIn(entry.env_http_headers)).map(([name, variable]) => [
        name,
        `\${${variable}:-}`,
      ]),
      ...textsIn(entry.bearer_token_env_var).map((variable) => ['Authorization', `Bearer \${${variable}}`]),
    ]),
  };

  return {
    ...{ command, args, env, cwd, url, enabled },
    headers: url === undefined ? undefined : headers,
    timeoutSeconds: entry.tool_timeout_sec,
    enabledTools: entry.enabled_tools,
    disabledTools: entry.disabled_tools,
  };
}

/** The servers of a `config.toml`, in the shape of `mcp.json`. */
export function codexServers(config: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(recordIn(config.mcp_servers)).map(([name, entry]) => [name, fromCodex(recordIn(entry))]),
  );
}
