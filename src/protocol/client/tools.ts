import type { ServerStatus } from '../mcp.ts';
import type { ToolMessage, ToolSpec } from '../messages.ts';

export interface ProviderInfo {
  id: string;
  name: string;
  /** The default first. Empty when only the server knows. */
  models: readonly string[];
  /** Whether a new chat would use it. */
  active: boolean;
}

export interface OwnCall {
  /** Kept where the chat has no call with that id yet. */
  id: string;
  name: string;
  args: Record<string, unknown>;
}

/** What the engine can work with. Nothing in it is secret. */
export interface ToolsService {
  providers(): Promise<ProviderInfo[]>;
  servers(): ServerStatus[];
  /** What the chat's next turn would offer. */
  list(chatId: string): Promise<ToolSpec[]>;
  /** Runs a call as if the model had made it, with its approval, checkpoint and events. Refused during a turn. */
  call(chatId: string, call: OwnCall, signal: AbortSignal): Promise<ToolMessage>;
}
