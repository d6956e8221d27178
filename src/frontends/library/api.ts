/**
 * The types of `import … from 'banana'`. The build ships this file as the package's declarations, so it imports
 * nothing, and the engine's own types can change behind it.
 */

/** Starts an engine for one directory. Rejects with an `EngineError`. */
export declare function createEngine(options?: EngineOptions): Promise<Engine>;

/** What is left out comes from the environment and the user's settings, as it does for `banana run`. */
export interface EngineOptions {
  /** The directory to work in. By default, the current one. */
  workspace?: string;
  provider?: string;
  model?: string;
  baseUrl?: string;
  apiKey?: string;
  mode?: 'agent' | 'plan' | 'ask' | 'security' | 'skill-creator';
  /** Runs calls without asking, like `--yolo`. */
  yolo?: boolean;
  /** Runs every command in the sandbox. */
  sandbox?: boolean;
  /** Applies the workspace's own settings, commands and MCP servers. */
  trust?: boolean;
  /** In dollars, for each chat. */
  maxCost?: number;
  /** A command that must pass before a turn that changed files is finished. */
  check?: string;
  /** Gives every turn that changed files a `proof`, however long its check takes. */
  prove?: boolean;
  /** Further MCP servers by name, as in `mcp.json`. */
  mcpServers?: Record<string, McpServer>;
  /** Takes the place of `process.env`, for keys, for the settings' directory and for commands. */
  env?: Record<string, string | undefined>;
  /** Decides on each call that needs permission. Without it, such calls are denied. */
  approve?(request: ApprovalRequest): Approval | Promise<Approval>;
  /** Hears the engine's remarks, such as that a settings file was ignored. */
  onNotice?(notice: { level: 'info' | 'warning'; text: string }): void;
}

export type McpServer =
  | { type?: 'stdio'; command: string; args?: string[]; env?: Record<string, string> }
  | { type?: 'http' | 'sse'; url: string; headers?: Record<string, string> };

export interface Engine {
  /** Opens a new chat, or the saved one whose whole id is `resume`. */
  openChat(options?: { resume?: string }): Promise<Chat>;
  /** Stops every turn, and ends the commands and servers that it started. */
  close(): Promise<void>;
}

export interface Chat {
  readonly id: string;
  /** What had been said when the chat was opened, without tool calls. */
  readonly history: readonly { role: 'user' | 'assistant'; text: string }[];
  /** Runs one turn, after those sent before it. A turn that fails or is stopped resolves too. */
  send(text: string, options?: SendOptions): Promise<TurnResult>;
  /** Runs `/jobs` with this argument, such as `stop 2`, during a turn too. */
  jobs(argument?: string): Promise<{ text: string; jobs: Job[] }>;
  /** Stops the chat's turns and commands. It stays saved. */
  close(): Promise<void>;
}

/** A background command or a terminal. The times are ISO times. */
export interface Job {
  number: number;
  sessionId: string;
  kind: 'command' | 'terminal';
  command: string;
  state: 'running' | 'exited' | 'stopped';
  startedAt: string;
  endedAt?: string;
  exitCode?: number;
}

export interface SendOptions {
  images?: { mimeType: string; base64: string }[];
  /** Stops this turn alone. */
  signal?: AbortSignal;
  onEvent?(event: TurnEvent): void;
}

/** Later versions may add kinds of event, so pass over those that you do not know. */
export type TurnEvent =
  /** A request to the model begins. */
  | { type: 'step' }
  | { type: 'text'; text: string }
  | { type: 'reasoning'; text: string }
  /** The request is sent again. The text and reasoning since the last `step` are void. */
  | { type: 'retry'; reason: string; delayMs: number }
  | { type: 'tool_start'; call: ToolCall }
  /** Live output of a command. */
  | { type: 'tool_output'; callId: string; text: string }
  /** `text` is what the model is told. */
  | { type: 'tool_end'; callId: string; text: string; isError: boolean };

export interface ToolCall {
  id: string;
  /** The tool's name, such as `patch_file`. */
  name: string;
  /** For people, such as "Patch File". */
  title: string;
  /** What it acts on, in one line. */
  subject: string;
  /** The whole command, for a call that runs one. */
  command?: string;
  /** A unified diff, for a call that writes a file. */
  diff?: string;
  /** Anything else to read before approving, such as the arguments of an MCP tool. */
  details?: string;
}

export interface ApprovalRequest {
  chatId: string;
  call: ToolCall;
  risk: 'low' | 'medium' | 'high';
  /** Why permission is needed, when the call does not make that plain. */
  reason?: string;
  /** Only `{ byPerson: true }` allows this call, such as one that reaches a protected path. */
  personOnly: boolean;
  /** Aborts when the answer is no longer wanted. */
  signal: AbortSignal;
}

/** `true` allows the call once, and `byPerson` says that a person did. The text of `deny` is passed on to the model. */
export type Approval = boolean | { byPerson: true } | { deny: string };

/** `text` is the model's last reply. `failedCheck` is the `check` option, when it still fails. */
export type TurnResult = {
  /** What the turn changed, by any tool or command. Paths are relative to the workspace. */
  files: { path: string; change: 'added' | 'modified' | 'deleted' }[];
  /** In US dollars. Null when a model's price is not known. */
  cost: number | null;
  /** A reply broke off or came without usage, so part of `cost` is estimated. */
  costIsEstimate?: true;
  /** How a check that passed fares with the turn's tests and the code from before the turn. */
  proof?: { verdict: 'proved' | 'passes_without_change' | 'inconclusive'; command: string; reason?: string };
} & (
  | { outcome: 'done'; text: string; failedCheck?: string }
  | { outcome: 'interrupted' }
  | { outcome: 'failed'; failure: { code: FailureCode; message: string } }
);

/** Later versions may add codes. */
export type FailureCode =
  | 'config'
  | 'storage'
  | 'auth'
  | 'quota'
  | 'context_overflow'
  | 'rejected'
  | 'unavailable'
  | 'loop'
  | 'incomplete'
  | 'refusal'
  | 'budget'
  | 'internal';

/**
 * What a method rejects with when the caller can mend the cause.
 * @public
 */
export interface EngineError extends Error {
  code: FailureCode;
}
