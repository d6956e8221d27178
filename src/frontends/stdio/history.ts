/** Saved chats in the protocol's shapes. */
import { createHash } from 'node:crypto';
import { encodeLine, fitted, MAX_LINE_BYTES } from '../../platform/stdio-lines.ts';
import type { SavedChat } from '../../protocol/client/requests.ts';
import { argumentsOf, callsOf, type Message, textOf, typedTextOf } from '../../protocol/messages.ts';
import type { WireCall, WireMessage, WireSession } from '../../protocol/stdio-wire.ts';

/** Leaves room for the rest of the reply. */
const MAX_LIST_BYTES = MAX_LINE_BYTES - 4096;

/** A chat's id is a file's name, so any other id stands for its hash. */
export function chatIdOf(sessionId: string): string {
  return /^[\w-]{1,100}$/.test(sessionId)
    ? sessionId
    : `client-${createHash('sha256').update(sessionId).digest('hex').slice(0, 32)}`;
}

/** As many from the start as fit in one reply. */
export function asManyAsFit<Item extends object>(items: readonly Item[]): Item[] {
  const kept: Item[] = [];
  let bytes = 0;

  for (const item of items) {
    const shortened = fitted(item);

    bytes += Buffer.byteLength((shortened && encodeLine(shortened)) ?? '');

    if (!shortened || bytes > MAX_LIST_BYTES) {
      break;
    }

    kept.push(shortened);
  }

  return kept;
}

export function sessionOf({
  id,
  title,
  updatedAt,
  messageCount,
  workspace,
  preview,
}: SavedChat): WireSession {
  return {
    session_id: id,
    title,
    updated_at: updatedAt,
    message_count: messageCount,
    work_dir: workspace,
    preview,
  };
}

/** A result goes inside its call. `times` has one for each message that is no result. */
export function messagesOf(
  chat: SavedChat,
  messages: readonly Message[],
  times: readonly string[],
): WireMessage[] {
  const results = new Map(
    messages.flatMap((each) => (each.role === 'tool' ? [[each.callId, each] as const] : [])),
  );
  const timeOf = new Map(
    messages.filter(({ role }) => role !== 'tool').map((each, index) => [each, times[index]]),
  );

  function outcomeOf(callId: string): Partial<WireCall> {
    const result = results.get(callId);

    if (!result) {
      return { status: 'pending' };
    }

    return result.isError
      ? { status: 'failed', error: textOf(result) }
      : { status: 'done', result: textOf(result) };
  }

  return messages.flatMap((message, index): WireMessage | [] => {
    const common = {
      id: `${chat.id}-${index}`,
      role: message.role,
      created_at: timeOf.get(message) ?? chat.updatedAt,
    };

    if (message.role !== 'assistant') {
      return message.role === 'user' && !message.note ? { ...common, content: typedTextOf(message) } : [];
    }

    const calls = callsOf(message).map((call) => ({
      id: call.id,
      name: call.name,
      args: argumentsOf(call),
      ...outcomeOf(call.id),
    }));

    return { ...common, content: textOf(message), tool_calls: calls.length > 0 ? calls : undefined };
  });
}
