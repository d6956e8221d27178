/** How a feature takes part in a turn. The loop and the pipeline know watchers, and no feature. */
import type { AssistantMessage, ToolCallPart } from '../protocol/messages.ts';
import type { PreparedCall, ToolOutput } from './tool.ts';
import type { Turn } from './turn.ts';

/** A valid call, under its tool's own name and with its arguments as the tool understood them. */
export interface WatchedCall extends ToolCallPart {
  prepared: PreparedCall;
}

export interface Watcher {
  /** Before each request, when every call has its result. It may add messages. */
  beforeStep?(turn: Turn): void | Promise<void>;
  /** A request has failed. True means that the cause is mended, and it should be made again. */
  recover?(turn: Turn, error: unknown): Promise<boolean>;
  /** Before a reply is logged. */
  reviseReply?(turn: Turn, reply: AssistantMessage): Promise<AssistantMessage>;
  /** Before the policy is asked. What it throws refuses the call, in words for the model. */
  beforeCall?(turn: Turn, call: WatchedCall): Promise<void>;
  /** After a call has run. It must not throw. */
  afterCall?(turn: Turn, call: WatchedCall, output: ToolOutput): ToolOutput | Promise<ToolOutput>;
  /** The model has stopped calling tools. True means that a message was added, and it should go on. */
  beforeEnd?(turn: Turn, reply: AssistantMessage): boolean | Promise<boolean>;
}
