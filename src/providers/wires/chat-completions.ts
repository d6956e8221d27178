/** OpenAI's Chat Completions format, as compatible servers speak it. */
import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionChunk,
  ChatCompletionContentPart,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import type { CompletionUsage } from 'openai/resources/completions';
import type { AssistantMessage, ToolCallPart, Usage, UserMessage } from '../../protocol/messages.ts';
import { assembleChatBody, cachePieces } from '../body.ts';
import { createTurnReader, imagesIn, joinText, type Turn } from '../history.ts';
import type { Connection, ModelEvent, Provider } from '../provider.ts';
import { count, Reply } from '../reply.ts';
import { TransientError } from '../retries.ts';
import { streamReply } from '../stream.ts';
import { Transport } from '../transport.ts';

/** OpenAI has no field for reasoning here, and other servers use one of these two. */
interface Reasoning {
  reasoning_content?: string | null;
  reasoning?: string | null;
}

type Delta = ChatCompletionChunk.Choice.Delta & Reasoning;
type CallDelta = ChatCompletionChunk.Choice.Delta.ToolCall;

const STOPS: Readonly<Record<string, AssistantMessage['stop']>> = {
  length: 'length',
  model_length: 'length',
  content_filter: 'refusal',
};

/** Finish reasons with which a server owns up to a failure. */
const FAILED = /^(error|abort|insufficient_system_resource)$/;

function assistantMessage(
  parts: AssistantMessage['content'],
): ChatCompletionAssistantMessageParam & Reasoning {
  const calls = parts.filter((part) => part.type === 'tool_call');
  const thought = parts.find((part) => part.type === 'reasoning');
  const field = thought?.opaque === 'reasoning' ? 'reasoning' : 'reasoning_content';

  return {
    role: 'assistant',
    content: joinText(parts),
    ...(thought && { [field]: joinText(parts, 'reasoning') }),
    ...(calls.length > 0 && {
      tool_calls: calls.map((call) => ({
        id: call.id,
        type: 'function',
        function: { name: call.name, arguments: call.arguments },
      })),
    }),
  };
}

function userContent(parts: UserMessage['content']): string | ChatCompletionContentPart[] {
  if (parts.length === 1 && parts[0]?.type === 'text') {
    return parts[0].text;
  }

  return parts.map((part) =>
    part.type === 'text'
      ? { type: 'text', text: part.text }
      : { type: 'image_url', image_url: { url: `data:${part.mimeType};base64,${part.base64}` } },
  );
}

function toMessages(turn: Turn): ChatCompletionMessageParam[] {
  if (turn.side === 'assistant') {
    return [assistantMessage(turn.parts)];
  }

  const results = turn.results.map(
    (result): ChatCompletionMessageParam => ({
      role: 'tool',
      tool_call_id: result.callId,
      content: joinText(result.content),
    }),
  );

  // A tool message holds only text, so its images follow in the user's.
  const parts = [...turn.results.flatMap((result) => imagesIn(result.content)), ...turn.parts];

  return parts.length > 0 ? [...results, { role: 'user', content: userContent(parts) }] : results;
}

function toUsage(usage: CompletionUsage): Usage {
  const cacheRead = count(usage.prompt_tokens_details?.cached_tokens);
  const cacheWrite = count(usage.prompt_tokens_details?.cache_write_tokens);
  const input = count(usage.prompt_tokens - cacheRead - cacheWrite);

  return { input, cacheRead, cacheWrite, output: count(usage.completion_tokens) };
}

function createCallReader(reply: Reply): (delta: CallDelta) => void {
  const started: { first: CallDelta; call: ToolCallPart }[] = [];

  /** Servers leave out the index, the id or both, and some give every call index 0. */
  function continues(first: CallDelta, delta: CallDelta): boolean {
    if (typeof delta.index === 'number') {
      return first.index === delta.index && !(delta.id && delta.function?.name && delta.id !== first.id);
    }

    return delta.id ? delta.id === first.id : !delta.function?.name;
  }

  return (delta): void => {
    const { name, arguments: text } = delta.function ?? {};
    let call = started.findLast(({ first }) => continues(first, delta))?.call;

    if (!call) {
      call = reply.startCall(delta.id, name);
      started.push({ first: delta, call });
    }

    call.name ||= String(name ?? '');
    reply.addArguments(call, text && typeof text !== 'string' ? JSON.stringify(text) : (text ?? ''));
  };
}

function createReader(reply: Reply, serverName: string): (chunk: Partial<ChatCompletionChunk>) => void {
  const readCall = createCallReader(reply);

  return (chunk): void => {
    const choice = chunk.choices?.[0];
    const delta: Delta = choice?.delta ?? {};

    reply.addReasoning(
      delta.reasoning_content || delta.reasoning,
      delta.reasoning_content ? undefined : 'reasoning',
    );
    reply.addText(delta.content || delta.refusal);
    delta.tool_calls?.forEach(readCall);

    if (chunk.usage) {
      reply.usage = toUsage(chunk.usage);
    }

    if (choice?.finish_reason) {
      if (FAILED.test(choice.finish_reason)) {
        throw new TransientError(`${serverName} gave up on the reply (${choice.finish_reason})`);
      }

      reply.stop = STOPS[choice.finish_reason] ?? 'end';
    }
  };
}

export function createAdapter(connection: Connection): Provider {
  const transport = new Transport(connection);
  const turnsOf = createTurnReader({ connection, seesImages: true });
  const pieceOf = cachePieces(toMessages);

  return (request, signal): AsyncIterable<ModelEvent> => {
    const fields: Omit<ChatCompletionCreateParamsStreaming, 'messages'> = {
      model: connection.model,
      stream: true,
      stream_options: { include_usage: true },
    };
    const body = assembleChatBody(fields, request, turnsOf(request.messages).map(pieceOf));

    const reply = new Reply(connection, request);
    const read = createReader(reply, connection.vendor.name);

    return streamReply(transport, { path: 'chat/completions', body, framing: 'events', reply, read }, signal);
  };
}
