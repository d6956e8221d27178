import type { McpEntry } from '../config/mcp.ts';
import type { Mode, ThemeName } from '../protocol/client.ts';
import type { Host } from '../protocol/host.ts';

/** A choice of model, as flags or the environment give it. */
export interface ModelChoice {
  provider?: string;
  /** Like `provider`, in Banya's names. It loses to `provider`. */
  backend?: string;
  model?: string;
  baseUrl?: string;
  apiKey?: string;
  targetPort?: string;
}

/** What one run was started with. None of it is ever saved to the settings. */
export interface EngineOptions {
  host: Host;
  /** The directory to work in, from `host.cwd`. */
  workspace?: string;
  /** Whether a person is there to answer questions. */
  interactive: boolean;
  choice: ModelChoice;
  mode?: Mode;
  theme?: ThemeName;
  yolo?: boolean;
  /** In dollars, for one chat. */
  maxCost?: number;
  /** Runs every command in the sandbox. */
  sandbox?: boolean;
  /** The command that must pass before a turn that changed files is finished. */
  check?: string;
  /** Applies the project's settings without asking. */
  trust?: boolean;
  /** Further MCP servers by name, as in `mcp.json`, such as those that an editor supplies. They need no trust. */
  mcpServers?: Record<string, McpEntry>;
}
