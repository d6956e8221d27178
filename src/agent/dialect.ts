import type { AssistantMessage, Message, ToolCallPart, ToolSpec } from '../protocol/messages.ts';

/** How the model spells the tools. All on this side of it, from the log to the rules, has our names. */
export interface Dialect {
  /** The tools as the model is offered them. */
  specs(): ToolSpec[];
  /** The reply with our names and arguments. A call that had others keeps those in `written`. */
  understand(reply: AssistantMessage): AssistantMessage;
  /** For a call whose arguments are still to come. */
  ourName(name: string): string;
  /** The conversation as the model is sent it. The same message always gives the same object. */
  replay(messages: readonly Message[]): readonly Message[];
  /** Our problems with a call's arguments in the model's terms, after those that the translation met. */
  restate(call: ToolCallPart, problems: string[]): string[];
  /** An error of ours about a call, with the model's names for tools and arguments. */
  rewordError(call: ToolCallPart, text: string): string;
  /** The same for the bracketed advice that ends a result. The rest is data. */
  rewordAdvice(call: ToolCallPart, text: string): string;
}
