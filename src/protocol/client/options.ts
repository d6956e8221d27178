/** What a front end may choose for an engine that it opens. */

import type { ToolSpec } from '../messages.ts';
import type { Params, Result } from '../stdio-wire.ts';
import type { Client, Presence } from './client.ts';

/** One server, as in `mcp.json`. */
export interface McpServerOption {
  type?: 'stdio' | 'http' | 'sse';
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  url?: string;
  headers?: Record<string, string>;
}

export type HostModel = (request: Params<'llm.chat'>, signal: AbortSignal) => Promise<Result<'llm.chat'>>;

export type HostShell = (request: Params<'shell.run'>, signal: AbortSignal) => Promise<Result<'shell.run'>>;

/** The text that an editor holds for a file, saved or not. Undefined when it does not say. It never rejects. */
export type ReadBuffer = (realPath: string, signal: AbortSignal) => Promise<string | undefined>;

/** A tool that the front end runs. What `run` throws is the call's error. */
export interface HostTool extends ToolSpec {
  run(callId: string, args: Record<string, unknown>, signal: AbortSignal): Promise<string>;
}

/** The opener's presence counts for as long as the engine is open. */
export interface ClientOptions extends Presence {
  /** The directory to work in, from the current one. */
  workspace?: string;
  /** Further MCP servers by name, such as those that an editor supplies. They need no trust. */
  mcpServers?: Record<string, McpServerOption>;
  /** Answers in place of the configured model. */
  hostModel?: HostModel;
  /** Runs each command that the policy lets through. There is then no sandbox and no terminal. */
  hostShell?: HostShell;
  /** The front end's own tools for a chat's next turn. */
  hostTools?(chatId: string): readonly HostTool[];
  /** Keeps the file tools from writing under the user's unsaved edits. */
  readBuffer?: ReadBuffer;
  /** Each request to a model waits for this, so that a slow reader holds the turn back. */
  whenRead?(signal: AbortSignal): Promise<void>;
}

/** Opens an engine with the run's flags. It shares no workspace, grant or question with another. */
export type OpenClient = (options?: ClientOptions) => Client;
