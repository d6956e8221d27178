/** Reads one message in any provider's own shape. A file's `provider` can be stale, so the shape decides. */
import { isRecord } from '../../../platform/records.ts';
import type { ImagePart, ReasoningPart, TextPart } from '../../../protocol/messages.ts';

export interface NativeCall {
  type: 'call';
  id?: string;
  name: string;
  arguments: string;
  /** Gemini's. */
  signature?: string;
}

export interface NativeResult {
  type: 'result';
  callId?: string;
  name?: string;
  content: (TextPart | ImagePart)[];
  isError: boolean;
}

export type Piece = TextPart | ImagePart | ReasoningPart | NativeCall | NativeResult;

export interface NativeMessage {
  side: 'system' | 'user' | 'assistant';
  pieces: Piece[];
}

type Fields = Record<string, unknown>;

const SIDES = new Map<unknown, NativeMessage['side']>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  ['tool', 'user'],
  ['function', 'user'],
  ['assistant', 'assistant'],
  ['model', 'assistant'],
  ['output_text', 'assistant'],
]);

/** Ollama saves an image without its type, which shows in the first characters of its base64. */
const IMAGE_STARTS = { '/9j/': 'image/jpeg', R0lG: 'image/gif', UklG: 'image/webp' };

const DATA_URL = /^data:([^;,]*)[^,]*;base64,/;

function fieldsOf(value: unknown): Fields {
  return isRecord(value) ? value : {};
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function stringOf(value: unknown): string | undefined {
  return typeof value === 'string' && value.trim() !== '' ? value : undefined;
}

function words(type: 'text' | 'reasoning', value: unknown): Piece[] {
  const text = stringOf(value);

  return text === undefined ? [] : [{ type, text }];
}

/** `data` is base64, a data URL or the address of an image. */
function image(data: unknown, mimeType?: unknown): Piece[] {
  const source = stringOf(data) ?? '';
  const [lead = '', named] = DATA_URL.exec(source) ?? [];
  const base64 = source.slice(lead.length);
  const shown = Object.entries(IMAGE_STARTS).find(([start]) => base64.startsWith(start))?.[1];

  if (/^https?:/.test(source)) {
    return words('text', `[An image at ${source}]`);
  }

  return base64
    ? [{ type: 'image', mimeType: stringOf(mimeType) ?? (named || shown || 'image/png'), base64 }]
    : [];
}

function call(id: unknown, name: unknown, input: unknown, signature?: unknown): NativeCall {
  return {
    type: 'call',
    id: stringOf(id),
    name: stringOf(name) ?? 'unnamed',
    arguments: typeof input === 'string' ? input : JSON.stringify(input ?? {}),
    signature: stringOf(signature),
  };
}

function result(callId: unknown, name: unknown, output: unknown, isError = false): NativeResult {
  const parts = contentPieces(output).filter((piece) => piece.type === 'text' || piece.type === 'image');
  const text = typeof output === 'string' ? output : JSON.stringify(output ?? undefined);

  return {
    type: 'result',
    callId: stringOf(callId),
    name: stringOf(name),
    content: parts.length > 0 ? parts : [{ type: 'text', text: text ?? '' }],
    isError,
  };
}

/** A part of OpenAI's or a block of Claude's. Only what is named is taken, so no `cache_control` survives. */
function blockPieces(block: Fields): Piece[] {
  switch (block.type) {
    case 'image_url': {
      const reference = block.image_url ?? block.imageUrl;

      return image(fieldsOf(reference).url ?? reference);
    }
    case 'image': {
      const source = fieldsOf(block.source);

      return image(source.data ?? source.url, source.media_type);
    }
    case 'thinking':
      return words('reasoning', block.thinking);
    case 'tool_use':
      return [call(block.id, block.name, block.input)];
    case 'tool_result':
      return [result(block.tool_use_id, undefined, block.content, block.is_error === true)];
    default:
      return words('text', block.text);
  }
}

function contentPieces(content: unknown): Piece[] {
  return Array.isArray(content) ? content.map(fieldsOf).flatMap(blockPieces) : words('text', content);
}

function geminiPieces(part: Fields): Piece[] {
  const { functionCall, functionResponse, inlineData } = part;

  if (isRecord(functionCall)) {
    return [call(functionCall.id, functionCall.name, functionCall.args, part.thoughtSignature)];
  }

  if (isRecord(functionResponse)) {
    const { id, name, response } = functionResponse;

    return [result(id, name, fieldsOf(response).result ?? response)];
  }

  return isRecord(inlineData)
    ? image(inlineData.data, inlineData.mimeType)
    : words(part.thought ? 'reasoning' : 'text', part.text);
}

function piecesOf(message: Fields): Piece[] {
  if (Array.isArray(message.parts)) {
    return message.parts.map(fieldsOf).flatMap(geminiPieces);
  }

  if (message.role === 'tool' || message.role === 'function') {
    return [
      result(message.tool_call_id ?? message.toolCallId, message.name ?? message.tool_name, message.content),
    ];
  }

  return [
    ...words('reasoning', message.reasoning_content ?? message.thinking),
    ...contentPieces(message.content ?? message.text),
    ...listOf(message.images).flatMap((data) => image(data)),
    ...listOf(message.attachedImages)
      .map(fieldsOf)
      .flatMap(({ base64, mimeType }) => image(base64, mimeType)),
    ...listOf(message.tool_calls ?? message.toolCalls)
      .map(fieldsOf)
      .map(({ id, function: called }) => call(id, fieldsOf(called).name, fieldsOf(called).arguments)),
  ];
}

/** Undefined for what is no message of any provider's. */
export function readNativeMessage(value: unknown): NativeMessage | undefined {
  const message = fieldsOf(value);
  const side = SIDES.get(message.role);

  return side && { side, pieces: piecesOf(message) };
}
