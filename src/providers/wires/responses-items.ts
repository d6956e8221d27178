/** The history as items of OpenAI's Responses format. */
import type {
  ResponseInputImage,
  ResponseInputItem,
  ResponseInputText,
  ResponseOutputMessage,
  ResponseReasoningItem,
} from 'openai/resources/responses/responses';
import type { AssistantMessage, ImagePart, TextPart, ToolMessage } from '../../protocol/messages.ts';
import { dataUrlOf, imagesIn, joinText, type Turn } from '../history.ts';

/** Parts the text of two messages in one reply. It is taken off again when they go back. */
export const MESSAGE_BREAK = '\n\n';

/** What a reply's parts keep for the model that made them. */
export interface Kept {
  /** On a reasoning part: the item, as the API gave it. */
  item?: ResponseReasoningItem;
  /** On an empty reasoning part, since text has no `opaque`: the message whose text comes next. */
  message?: Pick<ResponseOutputMessage, 'id' | 'phase'> & { followsText: boolean };
  /** On a call. */
  itemId?: string;
}

type Parts = AssistantMessage['content'];

function keptIn(part: Parts[number] | undefined): Kept {
  return part && part.type !== 'text' ? Object(part.opaque) : {};
}

function messageItem(
  message: NonNullable<Kept['message']>,
  next: Parts[number] | undefined,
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

function replyItems(parts: Parts): ResponseInputItem[] {
  const lastSaid = parts.findLastIndex((part) => part.type !== 'reasoning');
  const said = parts.slice(0, lastSaid + 1);

  // The API refuses reasoning without the item that followed it, and an item's id without its reasoning.
  // Nothing is stored on the server, so reasoning that came without its content cannot go back.
  const isWhole =
    said.some((part) => part.type === 'reasoning') &&
    said.map(keptIn).every(({ item }) => !item || item.encrypted_content || item.content?.length);

  return said.flatMap((part, index): ResponseInputItem[] => {
    const { item, message, itemId } = isWhole ? keptIn(part) : {};

    switch (part.type) {
      case 'reasoning':
        return message ? [messageItem(message, said[index + 1])] : [item ?? []].flat();
      case 'text':
        return isWhole && keptIn(said[index - 1]).message ? [] : [{ role: 'assistant', content: part.text }];
      default:
        return [
          {
            type: 'function_call',
            ...(itemId && { id: itemId, status: 'completed' }),
            call_id: part.id,
            name: part.name,
            arguments: part.arguments,
          },
        ];
    }
  });
}

function inputPart(part: TextPart | ImagePart): ResponseInputText | ResponseInputImage {
  return part.type === 'text'
    ? { type: 'input_text', text: part.text }
    : { type: 'input_image', detail: 'auto', image_url: dataUrlOf(part) };
}

function resultItem({ callId, content }: ToolMessage): ResponseInputItem {
  const output = imagesIn(content).length > 0 ? content.map(inputPart) : joinText(content);

  return { type: 'function_call_output', call_id: callId, output };
}

export function toItems(turn: Turn): ResponseInputItem[] {
  if (turn.side === 'assistant') {
    return replyItems(turn.parts);
  }

  const results = turn.results.map(resultItem);

  return turn.parts.length > 0 ? [...results, { role: 'user', content: turn.parts.map(inputPart) }] : results;
}
