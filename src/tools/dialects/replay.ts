/** The conversation in one dialect. What was said in it goes back exactly, which keeps the prefix stable. */
import { isDeepStrictEqual } from 'node:util';
import type { DialectName } from '../../config/tool-names.ts';
import {
  type AssistantMessage,
  argumentsOf,
  callsOf,
  type Message,
  type ToolCallPart,
} from '../../protocol/messages.ts';
import { DIALECTS } from './dialects.ts';
import { toOurs, toTheirs } from './shape.ts';

type Spelling = Pick<ToolCallPart, 'name' | 'arguments'>;

/** Adapters keep what they made of a message by its identity, also from one turn to the next. */
const replayed = new WeakMap<Message, { dialect: DialectName; message: Message }>();

/** A call that was made in another dialect. It keeps our spelling where this one cannot say the same. */
function respelled(call: ToolCallPart, dialect: DialectName): Spelling | undefined {
  const args = argumentsOf(call) ?? {};

  for (const shape of DIALECTS[dialect].shapes.filter(({ tool }) => tool === call.name).reverse()) {
    const theirs = toTheirs(shape, args);
    const back = toOurs(shape, theirs).args;

    if (Object.entries(args).every(([name, value]) => isDeepStrictEqual(back[name], value))) {
      return { name: shape.name, arguments: JSON.stringify(theirs) };
    }
  }

  return undefined;
}

function replayReply(message: AssistantMessage, dialect: DialectName): AssistantMessage {
  const { dialect: spoken = 'banana', ...reply } = message;
  const content = reply.content.map((part) => {
    if (part.type !== 'tool_call') {
      return part;
    }

    const { written, ...call } = part;

    return { ...call, ...(spoken === dialect ? written : respelled(call, dialect)) };
  });

  return { ...reply, content };
}

export function replay(messages: readonly Message[], dialect: DialectName): Message[] {
  let reply: Message | undefined;

  function convert(message: Message): Message {
    if (message.role !== 'tool') {
      return message.role === 'assistant' && callsOf(message).length > 0
        ? replayReply(message, dialect)
        : message;
    }

    const call =
      reply?.role === 'assistant' ? callsOf(reply).find(({ id }) => id === message.callId) : undefined;

    return call && call.name !== message.name ? { ...message, name: call.name } : message;
  }

  return messages.map((message) => {
    let known = replayed.get(message);

    if (known?.dialect !== dialect) {
      known = { dialect, message: convert(message) };
      replayed.set(message, known);
    }

    reply = message.role === 'assistant' ? known.message : reply;

    return known.message;
  });
}
