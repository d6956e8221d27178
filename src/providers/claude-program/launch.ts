/** How `claude` is started, so that it is a model and nothing more. */

import { join } from 'node:path';
import { productVariable } from '../../platform/environment.ts';
import type { Environment } from '../../protocol/host.ts';
import { effortOf } from '../abilities.ts';
import type { Connection, ProviderHost } from '../provider.ts';
import { BRIDGE_NAME, MAX_TEXT_CHARACTERS } from './bridge.ts';

export const EXECUTABLE_VARIABLE = 'BANANA_CLAUDE_CLI_BIN';

/** The longest delay that a timer takes, about 24 days. An approval may wait that long. */
const HOLD_MS = String(2 ** 31 - 1);

/** Takes away the program's own tools, settings, servers, commands and saved sessions. */
export const BARE_FLAGS = [
  '--tools=',
  '--setting-sources=',
  '--strict-mcp-config',
  '--disable-slash-commands',
  '--no-session-persistence',
  '--permission-mode=dontAsk',
];

const FLAGS = [
  '--print',
  '--input-format=stream-json',
  '--output-format=stream-json',
  '--verbose',
  '--include-partial-messages',
  '--thinking-display=summarized',
  ...BARE_FLAGS,
  `--allowedTools=mcp__${BRIDGE_NAME}`,
];

/** `ANTHROPIC_API_KEY` is not among them: `claude` would bill that key in place of the user's plan. */
const PASSED_ON = new RegExp(
  `^(${[
    'PATH|USER|LOGNAME|TMPDIR|TZ|LANG|LC_\\w+|XDG_\\w+',
    '(HTTPS?|ALL|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_(FILE|DIR)|CLAUDE_CODE_(CERT_STORE|CLIENT_\\w+)',
    'CLAUDE_CONFIG_DIR|CLAUDE_CODE_OAUTH_TOKEN|ANTHROPIC_(BASE_URL|AUTH_TOKEN|CUSTOM_HEADERS)',
  ].join('|')})$`,
  'i',
);

const SWITCHES = {
  // Our tools keep the names that our prompts use, and reach the model whole.
  CLAUDE_AGENT_SDK_MCP_NO_PREFIX: '1',
  ENABLE_TOOL_SEARCH: 'false',
  CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH: String(MAX_TEXT_CHARACTERS),
  MAX_MCP_OUTPUT_TOKENS: String(MAX_TEXT_CHARACTERS),

  // A held call neither times out nor moves to the background.
  MCP_TOOL_TIMEOUT: HOLD_MS,
  CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: HOLD_MS,
  CLAUDE_CODE_SDK_MCP_TOOL_IDLE_TIMEOUT: HOLD_MS,
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',

  // The model sees our chat, with nothing added or summarised away.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: '1',
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  CLAUDE_CODE_DISABLE_CLAUDE_MDS: '1',
  CLAUDE_CODE_DISABLE_CURRENT_DATE: '1',
  CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO: '1',
  DISABLE_COMPACT: '1',

  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: '1',
  CLAUDE_CODE_MAX_RETRIES: '6',
};

export interface Launch {
  executable: string;
  args: string[];
  env: Environment;
  /** Never the project, so that nothing in the project can configure the program. */
  directory: string;
}

export function launchOf(connection: Connection, { env, home, dataDirectory }: ProviderHost): Launch {
  const named = productVariable(env, 'CLAUDE_CLI_BIN') ?? 'claude';
  const effort = effortOf(connection);

  return {
    executable: named.startsWith('~/') ? join(home, named.slice(2)) : named,
    args: [...FLAGS, `--model=${connection.model}`, ...(effort ? [`--effort=${effort}`] : [])],
    env: {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => PASSED_ON.test(name))),
      ...SWITCHES,
      HOME: home,
      ...(connection.apiKey && { ANTHROPIC_API_KEY: connection.apiKey }),
    },
    directory: join(dataDirectory, 'claude-program'),
  };
}
