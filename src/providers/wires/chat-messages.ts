/** The history as Chat Completions messages, in a vendor's dialect. */
import type { ThinkChunk } from '@mistralai/mistralai/models/components';
import type {
  ChatCompletionContentPart,
  ChatCompletionMessageFunctionToolCall,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import type { AssistantMessage, ReasoningPart, ToolCallPart, UserMessage } from '../../protocol/messages.ts';
import { dataUrlOf, imagesIn, joinText, type Turn } from '../history.ts';
import type { Quirks } from '../vendor-row.ts';
import { callSignature, signatureOf } from './signatures.ts';

/** Stands between results and a user's message, for servers that refuse one straight after the other. */
const BRIDGE = 'I have the results.';

type Parts = AssistantMessage['content'];

function thinkingChunk({ text, opaque }: ReasoningPart): ThinkChunk {
  return { type: 'thinking', thinking: [{ type: 'text', text }], signature: signatureOf(opaque) };
}

/** The fields of an assistant message that carry its reasoning. */
function reasoningFields(parts: Parts, { reasoningEcho }: Quirks): object {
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

function assistantMessage(parts: Parts, quirks: Quirks): ChatCompletionMessageParam {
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

export function toChatMessages(turn: Turn, quirks: Quirks): ChatCompletionMessageParam[] {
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
    messages.push({ role: 'assistant', content: BRIDGE });
  }

  return [...messages, { role: 'user', content: userContent(parts) }];
}
