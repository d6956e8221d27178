/** OpenAI's Chat Completions format, as compatible servers speak it. */

import type { ThinkChunk } from '@mistralai/mistralai/models/components';
import type {
  ChatCompletionContentPart,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageFunctionToolCall,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import type { AssistantMessage, ReasoningPart, ToolCallPart, UserMessage } from '../../protocol/messages.ts';
import { effortOf } from '../abilities.ts';
import { assembleChatBody, cachePieces } from '../body.ts';
import { cacheKeyOf, sessionHeaders } from '../cache-key.ts';
import { createTurnReader, dataUrlOf, imagesIn, joinText, type MessageGroup } from '../history.ts';
import { withinClaudeImageLimits } from '../images/claude-limits.ts';
import { withoutLeaks } from '../leaks/filter.ts';
import type { Connection, ModelEvent, Provider } from '../provider.ts';
import { withoutRefusedSignatures } from '../refused-signatures.ts';
import { Reply } from '../reply.ts';
import { type Workaround, withWorkarounds } from '../retries.ts';
import { streamReply } from '../stream.ts';
import { Transport } from '../transport.ts';
import type { Quirks } from '../vendor-row.ts';
import { createChatReader } from './chat-reader.ts';
import { callSignature, signatureOf } from './signatures.ts';

/** Stands between results and a user's message, for servers that refuse one straight after the other. */
const FILLER_REPLY = 'I have the results.';

/** How llama.cpp, LM Studio and OpenRouter, vLLM and DeepSeek refuse an image. */
const TAKES_NO_IMAGES =
  /image input is not supported|support image|not a multimodal|unknown variant .image_url/i;

type ReplyParts = AssistantMessage['content'];

function thinkingChunk({ text, opaque }: ReasoningPart): ThinkChunk {
  return { type: 'thinking', thinking: [{ type: 'text', text }], signature: signatureOf(opaque) };
}

/** The fields of an assistant message that carry its reasoning. */
function reasoningFields(parts: ReplyParts, { reasoningEcho }: Quirks): object {
  const thoughts = parts.filter((part) => part.type === 'reasoning');
  const reasoning = joinText(parts, 'reasoning');

  if (reasoningEcho === 'always') {
    // Kimi K2 takes an empty string for a missing one.
    return { reasoning_content: reasoning || ' ' };
  }

  if (thoughts.length === 0 || reasoningEcho === 'never') {
    return {};
  }

  if (reasoningEcho === 'chunks') {
    const text = joinText(parts);

    return { content: [...thoughts.map(thinkingChunk), ...(text ? [{ type: 'text', text }] : [])] };
  }

  if (reasoningEcho === 'details') {
    const details = thoughts.flatMap(({ opaque }) => Object(opaque).details ?? []);

    return details.length > 0 ? { reasoning_details: details } : { reasoning };
  }

  return thoughts[0]?.opaque === 'reasoning' ? { reasoning } : { reasoning_content: reasoning };
}

function toCall(call: ToolCallPart, signature: string | undefined): ChatCompletionMessageFunctionToolCall {
  return {
    id: call.id,
    type: 'function',
    function: { name: call.name, arguments: call.arguments },
    ...(signature && { extra_content: { google: { thought_signature: signature } } }),
  };
}

function assistantMessage(parts: ReplyParts, quirks: Quirks): ChatCompletionMessageParam {
  const calls = parts
    .filter((part) => part.type === 'tool_call')
    .map((call) => toCall(call, quirks.signedCalls ? callSignature(call, parts) : undefined));

  return {
    role: 'assistant',
    // Google and Anthropic turn an empty string into an empty block, which they then refuse.
    content: joinText(parts) || (quirks.reasoningEcho === 'never' ? undefined : ''),
    ...reasoningFields(parts, quirks),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

function userContent(parts: UserMessage['content']): string | ChatCompletionContentPart[] {
  if (parts.length === 1 && parts[0]?.type === 'text') {
    return parts[0].text;
  }

  return parts.map((part) =>
    part.type === 'text'
      ? { type: 'text', text: part.text }
      : { type: 'image_url', image_url: { url: dataUrlOf(part) } },
  );
}

function toChatMessages(turn: MessageGroup, quirks: Quirks): ChatCompletionMessageParam[] {
  if (turn.side === 'assistant') {
    return [assistantMessage(turn.parts, quirks)];
  }

  const messages = turn.results.map(
    (result): ChatCompletionMessageParam => ({
      role: 'tool',
      tool_call_id: result.callId,
      content: joinText(result.content),
    }),
  );

  // A tool message holds only text, so its images follow in the user's.
  const parts = [...turn.results.flatMap((result) => imagesIn(result.content)), ...turn.parts];

  if (parts.length === 0) {
    return messages;
  }

  if (messages.length > 0 && quirks.noUserAfterTool) {
    messages.push({ role: 'assistant', content: FILLER_REPLY });
  }

  return [...messages, { role: 'user', content: userContent(parts) }];
}

type Fields = Omit<ChatCompletionCreateParamsStreaming, 'messages'>;

function fieldsOf(connection: Connection): Fields {
  const { model, vendor, extendedCache } = connection;
  const { nestedEffort, noStreamOptions, claudeCacheMarkers, extraBody } = vendor.quirks ?? {};
  const effort = effortOf(connection);
  const marksCache = claudeCacheMarkers && /anthropic\/|claude/.test(model);

  return {
    ...extraBody,
    model,
    stream: true,
    ...(!noStreamOptions && { stream_options: { include_usage: true } }),
    ...(effort && (nestedEffort ? { reasoning: { effort } } : { reasoning_effort: effort })),
    ...(marksCache && { cache_control: { type: 'ephemeral', ...(extendedCache && { ttl: '1h' }) } }),
  };
}

export function createAdapter(connection: Connection): Provider {
  const { quirks = {} } = connection.vendor;
  const transport = new Transport(connection);
  const fields = fieldsOf(connection);
  const pieceOf = cachePieces((turn: MessageGroup) => toChatMessages(turn, quirks));
  let turnsOf = createTurnReader({ connection });

  const leaveImagesOut: Workaround = {
    refusal: TAKES_NO_IMAGES,
    reason: `${connection.model} takes no images, so they are left out`,
    apply(): void {
      turnsOf = createTurnReader({ connection, seesImages: false });
    },
  };

  // Once may be a reply that a gateway cut short. Twice running, it is how this server ends its replies.
  let bareEndings = 0;

  function onBareDone(reply: Reply): void {
    bareEndings += 1;
    reply.stop = bareEndings > 1 ? 'end' : undefined;
  }

  const send: Provider = async function* (request, signal): AsyncGenerator<ModelEvent> {
    const cacheKey = quirks.cacheKey && { prompt_cache_key: cacheKeyOf(request) };
    const body = assembleChatBody(
      { ...fields, ...cacheKey },
      request,
      turnsOf(request.messages).map(pieceOf),
    );

    const reply = new Reply(connection, request);
    const read = createChatReader(reply, transport.address);
    const headers = sessionHeaders(quirks.sessionHeader, request);

    yield* streamReply(
      transport,
      { path: 'chat/completions', headers, body, reply, read, onBareDone },
      signal,
    );

    bareEndings = bareEndings > 1 ? bareEndings : 0;
  };

  const mended = withoutRefusedSignatures(quirks.cleanText ? send : withoutLeaks(send), connection.model);

  return withinClaudeImageLimits(withWorkarounds(mended, [leaveImagesOut]), connection);
}
