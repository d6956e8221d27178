/** Deals with a reply that shows a change, as a call or as code, and does not make it. */
import { isDeepStrictEqual } from 'node:util';
import { notice, type Turn } from '../../agent/turn.ts';
import {
  type AssistantMessage,
  argumentsOf,
  callsOf,
  type ToolCallPart,
  textOf,
} from '../../protocol/messages.ts';
import { callsInText } from '../../providers/leaks/text-calls.ts';
import { randomCallId } from '../../providers/reply.ts';
import { mendedCall } from './printed-call.ts';

const MAX_REMINDERS = 2;
/** A printed command may be only an example, and undo cannot take back all that a command does. */
const FILE_TOOLS = ['read_file', 'search_files', 'patch_file', 'write_file'];
const CODE_BLOCK = /^[ \t]*```\w*\r?\n(.*?)^[ \t]*```/gms;
/** Code is then a fair answer. */
const ASKS_FOR_WORDS =
  /[?？]\s*$|^\W*(please )?(what|why|how|where|which|explain|describe|show|tell|suggest|review)\b|\b(not|don't|without) (edit|chang|modify|touch)\w* any(thing| files?)\b(?! else)|설명|알려|보여/i;

const REMINDER =
  'No file has changed: code in a reply is not saved. Call write_file now, with the whole new content of the file.';

export interface Request {
  text: string;
  reminders: number;
}

function blocksIn(reply: AssistantMessage, request: Request): string[] {
  const blocks = ASKS_FOR_WORDS.test(request.text) ? [] : [...textOf(reply).matchAll(CODE_BLOCK)];

  return blocks.map(([, code = '']) => code);
}

/** A model that reports its work may quote the call that did it. */
function wasMade({ chat }: Turn, call: ToolCallPart): boolean {
  return chat.history.messages
    .flatMap((message) => (message.role === 'assistant' ? callsOf(message) : []))
    .some((made) => made.name === call.name && isDeepStrictEqual(argumentsOf(made), argumentsOf(call)));
}

/** Makes calls of those that stand in code blocks amid prose. They pass the rules like any other. */
export function withPrintedCalls(turn: Turn, request: Request, reply: AssistantMessage): AssistantMessage {
  const blocks = reply.stop === 'end' && callsOf(reply).length === 0 ? blocksIn(reply, request) : [];
  const calls = blocks
    .flatMap((block) => callsInText(mendedCall(block), turn.chat.prefix?.tools ?? []))
    .map((call): ToolCallPart => ({ type: 'tool_call', id: randomCallId(), ...call }))
    .filter((call) => FILE_TOOLS.includes(call.name) && !wasMade(turn, call));

  return calls.length > 0
    ? turn.dialect.understand({ ...reply, content: [...reply.content, ...calls] })
    : reply;
}

/** True when the model was sent back. */
export async function remindToSave(turn: Turn, request: Request, reply: AssistantMessage): Promise<boolean> {
  if (blocksIn(reply, request).length === 0 || (await turn.journal.hasChangedFiles())) {
    return false;
  }

  if (request.reminders === MAX_REMINDERS) {
    turn.emit(notice('warning', turn.say('The model printed code, but changed no file.')));

    return false;
  }

  request.reminders += 1;
  turn.chat.addNote(REMINDER);

  return true;
}
