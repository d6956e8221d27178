/** Reads one reply from the events of Anthropic's Messages format. */
import type {
  CacheCreation,
  ContentBlock,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  StopReason,
} from '@anthropic-ai/sdk/resources/messages';
import type { AssistantMessage, ToolCallPart, Usage } from '../../protocol/messages.ts';
import { count, type Reply } from '../reply.ts';

const STOPS: Partial<Record<StopReason, AssistantMessage['stop']>> = {
  max_tokens: 'length',
  model_context_window_exceeded: 'length',
  refusal: 'refusal',
};

/** Counts are cumulative, and a later event may leave one out. */
function mergeUsage(
  before: Usage | undefined,
  usage: MessageDeltaUsage & { cache_creation?: CacheCreation | null },
): Usage {
  const cacheWriteHour = count(usage.cache_creation?.ephemeral_1h_input_tokens ?? before?.cacheWriteHour);

  return {
    input: count(usage.input_tokens ?? before?.input),
    cacheRead: count(usage.cache_read_input_tokens ?? before?.cacheRead),
    cacheWrite: count(usage.cache_creation_input_tokens ?? before?.cacheWrite),
    ...(cacheWriteHour > 0 && { cacheWriteHour }),
    output: count(usage.output_tokens ?? before?.output),
  };
}

type BlockReader = (delta: RawContentBlockDelta) => void;
type CallStarter = (id: string, name: string) => ToolCallPart;

function startBlock(reply: Reply, block: ContentBlock, startCall: CallStarter): BlockReader | undefined {
  switch (block.type) {
    case 'text':
      reply.addText(block.text);

      return (delta) => delta.type === 'text_delta' && reply.addText(delta.text);
    case 'thinking': {
      const opaque = { signature: block.signature ?? '' };

      reply.startReasoning(opaque);
      reply.addReasoning(block.thinking);

      return (delta): void => {
        if (delta.type === 'thinking_delta') {
          reply.addReasoning(delta.thinking);
        } else if (delta.type === 'signature_delta') {
          opaque.signature += delta.signature;
        }
      };
    }
    case 'redacted_thinking':
      reply.startReasoning({ redacted: block.data });

      return undefined;
    case 'tool_use': {
      const call = startCall(block.id, block.name);

      reply.addArguments(call, '');

      return (delta) => delta.type === 'input_json_delta' && reply.addArguments(call, delta.partial_json);
    }
    default:
      return undefined;
  }
}

export function createAnthropicReader(
  reply: Reply,
  startCall: CallStarter = (id, name) => reply.startCall(id, name),
): (event: RawMessageStreamEvent) => void {
  const blocks = new Map<number, BlockReader | undefined>();
  let hasCalls = false;
  let reason: StopReason = 'end_turn';

  return (event): void => {
    switch (event.type) {
      case 'message_start':
        reply.usage = event.message.usage && mergeUsage(undefined, event.message.usage);
        break;
      case 'content_block_start':
        hasCalls ||= event.content_block.type === 'tool_use';
        blocks.set(event.index, startBlock(reply, event.content_block, startCall));
        break;
      case 'content_block_delta':
        blocks.get(event.index)?.(event.delta);
        break;
      case 'message_delta':
        reason = event.delta.stop_reason ?? reason;
        reply.usage = event.usage ? mergeUsage(reply.usage, event.usage) : reply.usage;
        break;
      case 'message_stop':
        reply.stop = STOPS[reason] ?? 'end';
        // A call must have its result before the model is asked again, and that goes on with the turn anyway.
        reply.continuation = reason === 'pause_turn' && !hasCalls ? {} : undefined;
        reply.isOver = true;
        break;
    }
  };
}
