/** Deals with a reply that shows a call in a code block, and does not make it. */
import { isDeepStrictEqual } from 'node:util';
import type { Turn } from '../../agent/turn.ts';
import {
  type AssistantMessage,
  argumentsOf,
  callsOf,
  type ToolCallPart,
  textOf,
} from '../../protocol/messages.ts';
import { callsInText } from '../../providers/leaks/text-calls.ts';
import { randomCallId } from '../../providers/reply.ts';
import { mendedCall } from './mended-call.ts';

/** A printed command may be only an example, and undo cannot take back all that a command does. */
const FILE_TOOLS = ['read_file', 'search_files', 'patch_file', 'write_file'];
const CODE_BLOCK = /^[ \t]*```\w*\r?\n(.*?)^[ \t]*```/gms;

export function codeBlocksIn(reply: AssistantMessage): string[] {
  return [...textOf(reply).matchAll(CODE_BLOCK)].map(([, code = '']) => code);
}

/** A model that reports its work may quote the call that did it. */
function wasMade({ chat }: Turn, call: ToolCallPart): boolean {
  return chat.history.messages
    .flatMap((message) => (message.role === 'assistant' ? callsOf(message) : []))
    .some((made) => made.name === call.name && isDeepStrictEqual(argumentsOf(made), argumentsOf(call)));
}

/** Makes calls of those that stand in code blocks amid prose. They pass the rules like any other. */
export function withPrintedCalls(turn: Turn, reply: AssistantMessage): AssistantMessage {
  const blocks = reply.stop === 'end' && callsOf(reply).length === 0 ? codeBlocksIn(reply) : [];
  const calls = blocks
    .flatMap((block) => callsInText(mendedCall(block), turn.chat.prefix?.tools ?? []))
    .map((call): ToolCallPart => ({ type: 'tool_call', id: randomCallId(), ...call }))
    .filter((call) => FILE_TOOLS.includes(call.name) && !wasMade(turn, call));

  return calls.length > 0
    ? turn.dialect.understand({ ...reply, content: [...reply.content, ...calls] })
    : reply;
}
