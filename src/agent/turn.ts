import type { Say } from '../i18n/language.ts';
import type { Policy } from '../permissions/policy.ts';
import type { Notice, TurnEvent } from '../protocol/events.ts';
import type { AssistantMessage, Message, ToolCallPart } from '../protocol/messages.ts';
import type { Ask } from '../protocol/questions.ts';
import type { Provider } from '../providers/provider.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Dialect } from './dialect.ts';
import type { Journal } from './journal.ts';
import type { Chat } from './log/chat.ts';
import type { ChatSecrets } from './secrets/chat-secrets.ts';
import type { PreparedCall, Tool, ToolOutput } from './tool.ts';

export interface TimeLimit {
  totalMs: number;
  /** By `Date.now()`. */
  endsAt: number;
}

/** Everything that one turn works with. The engine, or a workflow, puts it together. */
export interface Turn {
  chat: Chat;
  provider: Provider;
  /** Who `provider` speaks to. */
  origin: { provider: string; model: string };
  workspace: Workspace;
  policy: Policy;
  journal: Journal;
  watchers: readonly Watcher[];
  /** The tools on offer. */
  tools: readonly Tool[];
  dialect: Dialect;
  /** Turns another name for a tool into its own. */
  resolveAlias(name: string, args: Record<string, unknown>): string;
  secrets: ChatSecrets;
  /** The secrets that no result may show, as they are now. */
  readonly keys: readonly string[];
  maxSteps: number;
  /** When the front end will stop the turn. */
  timeLimit?: TimeLimit;
  /** For a turn that began in another process: how far it got there. */
  continued?: { steps: number; hasChangedFiles: boolean };
  signal: AbortSignal;
  ask: Ask;
  say: Say;
  emit(event: TurnEvent): void;
}

/** The reason of a signal that stops a turn for another process to go on with. What is unfinished stays unlogged. */
export const HANDED_OVER = new Error('The turn goes on in another process.');

/** Logs a message, and only then tells the clients of it. */
export function record(turn: Turn, message: Message): void {
  turn.chat.addMessage(message);
  turn.emit({ type: 'message', message });
}

export function notice(level: Notice['level'], text: string): Notice {
  return { type: 'notice', level, text };
}

/** Shows `label` as the progress until `work` has settled. */
export function withProgress<Result>(
  { emit }: Pick<Turn, 'emit'>,
  label: string,
  work: () => Promise<Result>,
): Promise<Result> {
  emit({ type: 'progress', progress: { label } });

  return work().finally(() => emit({ type: 'progress', progress: null }));
}

/** A valid call, under its tool's own name and with its arguments as the tool understood them. */
export interface WatchedCall extends ToolCallPart {
  prepared: PreparedCall;
  /** For a call that no model made: the tool whose rules and hooks hold for each of its files. */
  standsFor?: string;
}

/** A compaction that is about to summarise. `focus` is what the user asked it to keep. */
export interface SummaryRequest {
  isAskedFor: boolean;
  focus?: string;
}

export interface Watcher {
  /** Before each request, when every call has its result. It may add messages. */
  beforeStep?(turn: Turn): void | Promise<void>;
  /** True means that the next request offers no tools, which costs the prompt cache. */
  withholdsTools?(turn: Turn): boolean;
  /** A request has failed. True means that the cause is mended, and it should be made again. */
  recover?(turn: Turn, error: unknown): Promise<boolean>;
  /** Before a reply is logged. */
  reviseReply?(turn: Turn, reply: AssistantMessage): Promise<AssistantMessage>;
  /** Other arguments for a call of the model's, which is then prepared and judged afresh. It may throw as `beforeCall` does. */
  reviseCall?(turn: Turn, call: WatchedCall): Promise<Record<string, unknown> | undefined>;
  /** Before the policy is asked. What it throws refuses the call, in words for the model. */
  beforeCall?(turn: Turn, call: WatchedCall): Promise<void>;
  /** After a call has run. It must not throw. */
  afterCall?(turn: Turn, call: WatchedCall, output: ToolOutput): ToolOutput | Promise<ToolOutput>;
  /** Resolves to more that the summary should keep. What it throws prevents the summary. */
  beforeSummary?(turn: Turn, request: SummaryRequest): Promise<string | undefined>;
  afterSummary?(turn: Turn): Promise<void>;
  /** The model has stopped calling tools. True means that a message was added, and it should go on. */
  beforeEnd?(turn: Turn, reply: AssistantMessage): boolean | Promise<boolean>;
}
