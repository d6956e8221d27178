/** Request bodies, put together from pieces so that a long history is serialised only once. */
import type { ChatCompletionFunctionTool } from 'openai/resources/chat/completions';
import type { ModelRequest } from './provider.ts';

/** JSON without lone surrogates, which APIs refuse. They are the only ones that `JSON.stringify` escapes. */
export function toJson(value: unknown): string {
  return JSON.stringify(value).replace(/(\\\\)|\\ud[89a-f][\da-f]{2}/g, '$1');
}

/** One or more wire messages, as they stand inside the `messages` array after its first. */
export function toPiece(messages: readonly object[]): Buffer {
  return Buffer.from(`,${toJson(messages).slice(1, -1)}`);
}

/** Keeps each piece for as long as its source lives. */
export function cachePieces<Source extends object>(
  convert: (source: Source) => readonly object[],
): (source: Source) => Buffer {
  const pieces = new WeakMap<Source, Buffer>();

  return (source): Buffer => {
    let piece = pieces.get(source);

    if (!piece) {
      piece = toPiece(convert(source));
      pieces.set(source, piece);
    }

    return piece;
  };
}

/** The list of messages comes last, so each request begins with the bytes of the one before. */
export function assembleBody(fields: object, pieces: readonly Buffer[], listName = 'messages'): Buffer {
  const head = Buffer.from(`${toJson(fields).slice(0, -1)},"${listName}":[`);
  const list = pieces.map((piece, index) => (index === 0 ? piece.subarray(1) : piece));

  return Buffer.concat([head, ...list, Buffer.from(']}')]);
}

/** Adds the tools and the system prompt in OpenAI's layout, which Ollama shares. */
export function assembleChatBody(fields: { model: string }, request: ModelRequest, pieces: Buffer[]): Buffer {
  const tools = request.tools.map(
    ({ name, description, parameters }): ChatCompletionFunctionTool => ({
      type: 'function',
      function: { name, description, parameters },
    }),
  );
  const lead = request.system.trim() ? [toPiece([{ role: 'system', content: request.system }])] : [];

  return assembleBody({ ...fields, ...(tools.length > 0 && { tools }) }, [...lead, ...pieces]);
}
