/** Answers an external engine's `llm.chat` with the user's model. */

import type { Session } from '../../engine/session.ts';
import { type AssistantMessage, callsOf, type Message, textOf } from '../../protocol/messages.ts';
import { type Params, type Result, specOfFunction } from '../../protocol/stdio-wire.ts';
import type { ModelRequest } from '../../providers/provider.ts';
import { randomCallId } from '../../providers/reply.ts';
import { connectModel } from './local-session.ts';

type Given = Params<'llm.chat'>['messages'][number];

const NO_RESULT = 'No result was recorded for this call.';

const textParts = (text: string | null | undefined): { type: 'text'; text: string }[] =>
  text ? [{ type: 'text', text }] : [];

/** A reply, and one result for each of its calls, which is taken out of `results`. */
function exchangeOf(
  { content, tool_calls: given }: Given,
  results: Given[],
  usedIds: Set<string>,
): Message[] {
  const pairs = (given ?? []).map((call) => {
    const index = results.findIndex(
      ({ tool_call_id: answers }) => !answers || !call.id || answers === call.id,
    );
    const id = call.id && !usedIds.has(call.id) ? call.id : randomCallId();

    usedIds.add(id);

    return {
      call: { type: 'tool_call', id, name: call.name, arguments: call.arguments ?? '' } as const,
      result: index < 0 ? undefined : results.splice(index, 1)[0],
    };
  });

  return [
    {
      role: 'assistant',
      content: [...textParts(content), ...pairs.map(({ call }) => call)],
      origin: { provider: 'engine', model: 'engine' },
      stop: 'end',
    },
    ...pairs.map(
      ({ call, result }): Message => ({
        role: 'tool',
        callId: call.id,
        name: call.name,
        content: textParts(result ? result.content || '(empty)' : NO_RESULT),
        isError: !result,
      }),
    ),
  ];
}

/** Providers refuse a call with no result and a result with no call, so the first gets one and the second is text. */
function requestOf({ messages: given, tools }: Params<'llm.chat'>): ModelRequest {
  const rest = given.filter(({ role }) => role !== 'system');
  const usedIds = new Set<string>();
  const messages: Message[] = [];

  for (let next = rest.shift(); next; next = rest.shift()) {
    if (next.role === 'assistant') {
      const end = rest.findIndex(({ role }) => role !== 'tool');
      const results = rest.splice(0, end < 0 ? rest.length : end);

      messages.push(...exchangeOf(next, results, usedIds));
      rest.unshift(...results);
    } else {
      messages.push({ role: 'user', content: textParts(next.content) });
    }
  }

  return {
    system: given.flatMap(({ role, content }) => (role === 'system' && content ? content : [])).join('\n\n'),
    tools: tools?.map(specOfFunction) ?? [],
    messages: messages.filter(({ content }) => content.length > 0),
  };
}

function resultOf(message: AssistantMessage): Result<'llm.chat'> {
  const calls = callsOf(message).map(({ id, name, arguments: text }) => ({ id, name, arguments: text }));
  const usual = calls.length > 0 ? 'tool_calls' : 'stop';

  return {
    content: textOf(message),
    finish_reason: message.stop === 'length' ? 'length' : usual,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

export async function askModel(
  session: Session,
  params: Params<'llm.chat'>,
  signal: AbortSignal,
): Promise<Result<'llm.chat'>> {
  await connectModel(session, signal);

  for await (const event of session.models.provider(requestOf(params), signal)) {
    if (event.type === 'finish') {
      return resultOf(event.message);
    }

    if (event.type === 'retry') {
      session.emit({ type: 'notice', level: 'warning', text: event.reason });
    }
  }

  throw new Error('The model ended its reply without finishing it.');
}
