/** Reads a Responses stream. The reply is built from its item events, since ChatGPT's last event lists none. */
import type {
  Response,
  ResponseOutputItem,
  ResponseOutputMessage,
  ResponseReasoningItem,
  ResponseStreamEvent,
} from 'openai/resources/responses/responses';
import type { Address } from '../address.ts';
import { failureFrom } from '../failures.ts';
import { inclusiveUsage, type Reply } from '../reply.ts';

/** Separates the text of two messages in one reply. It is taken off again when they go back. */
export const MESSAGE_BREAK = '\n\n';

/** What a reply's parts keep for the model that made them. */
export interface ResponsesOpaque {
  /** On a reasoning part: the item, as the API gave it. */
  item?: ResponseReasoningItem;
  /** On an empty reasoning part, since text has no `opaque`: the message whose text comes next. */
  message?: Pick<ResponseOutputMessage, 'id' | 'phase'> & { followsText: boolean };
  /** On a call. */
  itemId?: string;
  /** On a call to a custom tool, whose text we keep as the argument `input`. */
  isCustom?: true;
}

type ResponsesEvent = ResponseStreamEvent | { type: 'response.done'; response: Response };

interface ItemReader {
  add(delta: string): void;
  /** Some servers send an item's content only here. */
  finish(item: ResponseOutputItem): void;
}

function contentOf(item: ResponseOutputItem): string {
  switch (item.type) {
    case 'message':
      return item.content.map((part) => (part.type === 'refusal' ? part.refusal : part.text)).join('');
    case 'function_call':
      return item.arguments;
    case 'custom_tool_call':
      return item.input;
    default:
      return '';
  }
}

/** Passes on each delta, and in the end whatever the finished item has beyond them. */
function streamed(write: (text: string) => void): ItemReader {
  let seen = '';

  return {
    add(delta): void {
      seen += delta;
      write(delta);
    },
    finish(item): void {
      const whole = contentOf(item);

      write(whole.startsWith(seen) ? whole.slice(seen.length) : '');
    },
  };
}

function startItem(reply: Reply, first: ResponseOutputItem, followsText: boolean): ItemReader | undefined {
  switch (first.type) {
    case 'reasoning': {
      const part = reply.startReasoning();

      return {
        add: (delta) => reply.addReasoning(delta),
        finish(item): void {
          // The first copy of the encrypted content may be partial.
          part.opaque = { item };
        },
      };
    }
    case 'message': {
      const message = { id: first.id, phase: first.phase, followsText };
      const text = streamed((delta) => reply.addText(delta));

      reply.startReasoning({ message } satisfies ResponsesOpaque);
      reply.addText(followsText ? MESSAGE_BREAK : '');

      return {
        add: text.add,
        finish(item): void {
          message.phase = item.type === 'message' ? item.phase : undefined;
          text.finish(item);
        },
      };
    }
    case 'function_call': {
      const call = reply.startCall(first.call_id, first.name);

      call.opaque = { itemId: first.id } satisfies ResponsesOpaque;
      reply.addArguments(call, '');

      return streamed((delta) => reply.addArguments(call, delta));
    }
    case 'custom_tool_call': {
      const call = reply.startCall(first.call_id, first.name);
      const input = streamed((delta) => reply.addArguments(call, JSON.stringify(delta).slice(1, -1)));

      call.opaque = { itemId: first.id, isCustom: true } satisfies ResponsesOpaque;
      reply.addArguments(call, '{"input":"');

      return {
        add: input.add,
        finish(item): void {
          input.finish(item);
          reply.addArguments(call, '"}');
        },
      };
    }
    default:
      return undefined;
  }
}

function finishReply(reply: Reply, { usage, incomplete_details: incomplete }: Response): void {
  if (incomplete) {
    reply.stop = incomplete.reason === 'content_filter' ? 'refusal' : 'length';
  }

  reply.stop ??= 'end';
  reply.isOver = true;

  if (usage) {
    reply.usage = inclusiveUsage({
      prompt: usage.input_tokens,
      cacheRead: usage.input_tokens_details?.cached_tokens,
      cacheWrite: usage.input_tokens_details?.cache_write_tokens,
      output: usage.output_tokens,
    });
  }
}

export function createResponsesReader(reply: Reply, address: Address): (event: ResponsesEvent) => void {
  const items = new Map<number, ItemReader | undefined>();
  let hasMessage = false;
  let hasRefused = false;

  function start(index: number, item: ResponseOutputItem): void {
    if (!items.has(index)) {
      items.set(index, startItem(reply, item, hasMessage));
      hasMessage ||= item.type === 'message';
    }
  }

  return (event): void => {
    switch (event.type) {
      case 'response.output_item.added':
        start(event.output_index, event.item);
        break;
      case 'response.reasoning_summary_part.added':
        items.get(event.output_index)?.add(event.summary_index > 0 ? '\n\n' : '');
        break;
      case 'response.refusal.delta':
      case 'response.output_text.delta':
      case 'response.reasoning_text.delta':
      case 'response.reasoning_summary_text.delta':
      case 'response.function_call_arguments.delta':
      case 'response.custom_tool_call_input.delta':
        hasRefused ||= event.type === 'response.refusal.delta';
        items.get(event.output_index)?.add(event.delta);
        break;
      case 'response.output_item.done':
        start(event.output_index, event.item);
        items.get(event.output_index)?.finish(event.item);
        break;
      case 'response.completed':
      case 'response.incomplete':
      case 'response.done':
      case 'response.failed':
        if (event.type === 'response.failed' || event.response.error) {
          throw failureFrom(address, { body: JSON.stringify(event.response.error ?? { message: 'failed' }) });
        }

        reply.stop = hasRefused ? 'refusal' : undefined;
        finishReply(reply, event.response);
        break;
    }
  };
}
