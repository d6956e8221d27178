/** What a front end may choose for an engine that it opens. */
import type { Client } from './client.ts';

/** One server, as in `mcp.json`. */
export interface McpServerOption {
  type?: 'stdio' | 'http' | 'sse';
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  url?: string;
  headers?: Record<string, string>;
}

export interface ClientOptions {
  /** The directory to work in, from the current one. */
  workspace?: string;
  /** Whether a person is there to answer every kind of question. */
  interactive?: boolean;
  /** Whether a person reads the replies and can write back, even if they can answer only approvals. */
  attended?: boolean;
  /** Further MCP servers by name, such as those that an editor supplies. They need no trust. */
  mcpServers?: Record<string, McpServerOption>;
}

/** Opens an engine with the run's flags. It shares no workspace, grant or question with another. */
export type OpenClient = (options?: ClientOptions) => Client;
