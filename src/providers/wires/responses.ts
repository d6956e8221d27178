/** OpenAI's Responses format. Nothing is stored on the server: reasoning comes back encrypted. */
import type {
  ResponseCreateParamsStreaming,
  ResponseInputImage,
  ResponseInputItem,
  ResponseInputText,
  ResponseOutputMessage,
  Tool,
} from 'openai/resources/responses/responses';
import type {
  AssistantMessage,
  ImagePart,
  TextPart,
  ToolCallPart,
  ToolMessage,
  ToolSpec,
} from '../../protocol/messages.ts';
import { effortOf, isReasoning } from '../abilities.ts';
import { assembleBody, cachePieces, toPiece } from '../body.ts';
import { cacheKeyOf, sessionHeaders } from '../cache-key.ts';
import { createTurnReader, dataUrlOf, imagesIn, joinText, type MessageGroup } from '../history.ts';
import type { Connection, ModelEvent, Provider } from '../provider.ts';
import { withoutRefusedSignatures } from '../refused-signatures.ts';
import { Reply } from '../reply.ts';
import { withWorkarounds } from '../retries.ts';
import { streamReply } from '../stream.ts';
import { Transport } from '../transport.ts';
import { createResponsesReader, MESSAGE_BREAK, type ResponsesOpaque } from './responses-reader.ts';

type ReplyParts = AssistantMessage['content'];

function opaqueOf(part: ReplyParts[number] | undefined): ResponsesOpaque {
  return part && part.type !== 'text' ? Object(part.opaque) : {};
}

function messageItem(
  message: NonNullable<ResponsesOpaque['message']>,
  next: ReplyParts[number] | undefined,
): ResponseOutputMessage {
  const { followsText, ...identity } = message;
  const text = next?.type === 'text' ? next.text.slice(followsText ? MESSAGE_BREAK.length : 0) : '';

  return {
    type: 'message',
    role: 'assistant',
    status: 'completed',
    ...identity,
    content: [{ type: 'output_text', text, annotations: [] }],
  };
}

function callItem(call: ToolCallPart, itemId: string | undefined): ResponseInputItem {
  const { id: call_id, name, arguments: text } = call;

  return opaqueOf(call).isCustom
    ? { type: 'custom_tool_call', id: itemId, call_id, name, input: JSON.parse(text).input ?? '' }
    : {
        type: 'function_call',
        ...(itemId && { id: itemId, status: 'completed' }),
        call_id,
        name,
        arguments: text,
      };
}

function replyItems(parts: ReplyParts): ResponseInputItem[] {
  const lastSaid = parts.findLastIndex((part) => part.type !== 'reasoning');
  const said = parts.slice(0, lastSaid + 1);

  // The API refuses reasoning without the item that followed it, and an item's id without its reasoning.
  // Nothing is stored on the server, so reasoning that came without its content cannot go back.
  const isWhole =
    said.some((part) => part.type === 'reasoning') &&
    said.map(opaqueOf).every(({ item }) => !item || item.encrypted_content || item.content?.length);

  return said.flatMap((part, index): ResponseInputItem[] => {
    const { item, message, itemId } = isWhole ? opaqueOf(part) : {};

    switch (part.type) {
      case 'reasoning':
        return message ? [messageItem(message, said[index + 1])] : [item ?? []].flat();
      case 'text':
        return isWhole && opaqueOf(said[index - 1]).message
          ? []
          : [{ role: 'assistant', content: part.text }];
      default:
        return [callItem(part, itemId)];
    }
  });
}

function inputPart(part: TextPart | ImagePart): ResponseInputText | ResponseInputImage {
  return part.type === 'text'
    ? { type: 'input_text', text: part.text }
    : { type: 'input_image', detail: 'auto', image_url: dataUrlOf(part) };
}

function resultItem({ callId, content }: ToolMessage, isCustom: boolean): ResponseInputItem {
  const output = imagesIn(content).length > 0 ? content.map(inputPart) : joinText(content);

  return isCustom
    ? { type: 'custom_tool_call_output', call_id: callId, output }
    : { type: 'function_call_output', call_id: callId, output };
}

/** A result must be of its call's kind. `customCalls` carries that from a reply to the turn after it. */
function toItems(turn: MessageGroup, customCalls: Set<string>): ResponseInputItem[] {
  if (turn.side === 'assistant') {
    for (const call of turn.parts.filter((part) => part.type === 'tool_call')) {
      customCalls[opaqueOf(call).isCustom ? 'add' : 'delete'](call.id);
    }

    return replyItems(turn.parts);
  }

  const results = turn.results.map((result) => resultItem(result, customCalls.has(result.callId)));

  return turn.parts.length > 0 ? [...results, { role: 'user', content: turn.parts.map(inputPart) }] : results;
}

/** As a custom tool, a patch is written as it is, with no JSON to escape it for. */
function toolOf({ name, description, parameters }: ToolSpec, takesCustom: boolean): Tool {
  const isPatch = name === 'apply_patch' && Object.keys(parameters.properties ?? {}).join() === 'input';

  return isPatch && takesCustom
    ? { type: 'custom', name, description }
    : { type: 'function', name, description, parameters, strict: false };
}

export interface ResponsesRoute {
  transport: Transport;
  headers?: Record<string, string>;
}

/** The route is asked for at each request, since a login's changes with its token. */
export function createResponsesProvider(connection: Connection, route: () => ResponsesRoute): Provider {
  const { model, vendor } = connection;
  const reasoning = isReasoning(connection);
  const effort = effortOf(connection);
  const turnsOf = createTurnReader({ connection });
  const customCalls = new Set<string>();
  const pieceOf = cachePieces((turn: MessageGroup) => toItems(turn, customCalls));
  // ChatGPT's cache follows this header, and not the key in the body.
  const sessionHeader = vendor.login === 'codex' ? 'session-id' : vendor.quirks?.sessionHeader;
  let takesCustom = true;
  let summary: 'auto' | undefined = 'auto';
  // ChatGPT caches the system prompt only when it is an item.
  let isSystemAnItem = vendor.login === 'codex';

  const send: Provider = (request, signal): AsyncIterable<ModelEvent> => {
    const { system, tools, messages } = request;
    const fields: Omit<ResponseCreateParamsStreaming, 'input'> = {
      model,
      stream: true,
      store: false,
      prompt_cache_key: cacheKeyOf(request),
      ...((reasoning || effort) && {
        reasoning: { effort, summary },
        include: ['reasoning.encrypted_content'],
      }),
      ...(tools.length > 0 && {
        tools: tools.map((tool) => toolOf(tool, takesCustom)),
      }),
      instructions: isSystemAnItem ? '' : system,
    };
    const lead = isSystemAnItem && system.trim() ? [toPiece([{ role: 'developer', content: system }])] : [];
    const body = assembleBody(fields, [...lead, ...turnsOf(messages).map(pieceOf)], 'input');

    const { transport, headers: ofRoute } = route();
    const headers = { ...ofRoute, ...sessionHeaders(sessionHeader, request) };
    const reply = new Reply(connection, request);
    const read = createResponsesReader(reply, transport.address);

    return streamReply(transport, { path: 'responses', headers, body, reply, read }, signal);
  };

  return withWorkarounds(withoutRefusedSignatures(send, connection.model), [
    {
      refusal: /must be verified to generate reasoning summaries/i,
      reason: `${vendor.name} shows reasoning only to verified organisations, so it is not asked for`,
      apply(): void {
        summary = undefined;
      },
    },
    {
      refusal: /['"`]custom['"`]|\bcustom tool|tools?\b.{0,40}\btype\b/i,
      reason: `${vendor.name} takes no custom tool, so apply_patch goes as a function`,
      apply(): void {
        takesCustom = false;
      },
    },
    {
      refusal: /instructions are required/i,
      reason: `${vendor.name} wants the system prompt as instructions`,
      apply(): void {
        isSystemAnItem = false;
      },
    },
  ]);
}

export function createAdapter(connection: Connection): Provider {
  const transport = new Transport(connection);

  return createResponsesProvider(connection, () => ({ transport }));
}
