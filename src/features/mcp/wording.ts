import type { Configuration } from '../../engine/configuration/configuration.ts';
import type { Say } from '../../i18n/language.ts';
import type { ServerStatus } from '../../protocol/mcp.ts';
import { mcpPaths } from './paths.ts';

const STDERR_LINES = 10;

function headline({ name, state, tools, prompts, resources }: ServerStatus, say: Say): string {
  switch (state) {
    case 'connected':
      return `✓ ${say('{0} is connected. Tools: {1}. Prompts: {2}. Resources: {3}.', name, tools.length, prompts, resources)}`;
    case 'connecting':
      return `… ${say('{0} is connecting.', name)}`;
    case 'needs-sign-in':
      return `! ${say('{0} needs you to sign in: /mcp login {0}, or banana mcp login {0}.', name)}`;
    case 'failed':
      return `✗ ${say('{0} has failed.', name)}`;
    case 'disabled':
      return `– ${say('{0} is disabled.', name)}`;
  }
}

/** With `inFull`, the tools, and the error output of a healthy server too. */
export function describeServer(status: ServerStatus, say: Say, inFull = false): string {
  const { state, target, error, problems, stderr, tools } = status;
  const showsOutput = stderr !== '' && (inFull || state === 'failed' || state === 'connecting');
  const output = stderr.split('\n').slice(inFull ? 0 : -STDERR_LINES);
  const details = [
    target,
    error,
    ...problems,
    ...(inFull ? [tools.join(', ')] : []),
    ...(showsOutput ? [say('Its error output ends with:'), ...output.map((line) => `  ${line}`)] : []),
  ];

  return [headline(status, say), ...details.filter(Boolean)].join('\n  ');
}

export function describeServers({ say, directories, root }: Configuration, statuses: ServerStatus[]): string {
  return (
    statuses.map((status) => describeServer(status, say)).join('\n') ||
    say('There are no MCP servers. Add one with banana mcp add, or in {0}.', mcpPaths(directories, root).user)
  );
}
