/** The engine's data in the shapes of the API. */
import type { Client } from '../../protocol/client/client.ts';
import { type CallDisplay, callsOf, type Message, textOf, typedTextOf } from '../../protocol/messages.ts';
import type { Spending } from '../../protocol/spending.ts';
import type { HttpReply, WireMessage, WireUsage } from './replies.ts';

export function usageOf({ cost, savings, unpriced, estimated }: Spending): WireUsage {
  return unpriced > 0
    ? null
    : {
        cost: cost.toFixed(4),
        savings: savings.toFixed(4),
        rawCost: cost,
        ...(estimated > 0 && { estimated: true }),
      };
}

export async function listSessions(client: Client): Promise<HttpReply<'sessions'>> {
  const chats = await client.request('chats.list');

  return chats.map(({ id, title, updatedAt, provider = null, model = null }) => ({
    uuid: id,
    title,
    updatedAt,
    provider,
    model,
  }));
}

export function detailsOf({ subject, command, diff, details }: CallDisplay): string {
  return [command ?? subject, diff ?? details].filter(Boolean).join('\n\n');
}

/** In the style of Chat Completions, whichever provider wrote them. The program's own notes are left out. */
export function wireMessages(messages: readonly Message[]): WireMessage[] {
  return messages.flatMap((message): WireMessage | [] => {
    if (message.role === 'user') {
      return message.note ? [] : { role: 'user', content: typedTextOf(message) };
    }

    if (message.role === 'tool') {
      return { role: 'tool', content: textOf(message), tool_call_id: message.callId };
    }

    const calls = callsOf(message).map(({ id, name, arguments: json }) => ({
      id,
      type: 'function' as const,
      function: { name, arguments: json },
    }));

    return { role: 'assistant', content: textOf(message), ...(calls.length > 0 && { tool_calls: calls }) };
  });
}
