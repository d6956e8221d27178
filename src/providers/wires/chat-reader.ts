/** Reads Chat Completions chunks. It takes every vendor's additions, since none conflicts with another's. */
import type { ContentChunk } from '@mistralai/mistralai/models/components';
import type { ChatCompletionChunk } from 'openai/resources/chat/completions';
import type { CompletionUsage } from 'openai/resources/completions';
import {
  type AssistantMessage,
  argumentsOf,
  type ToolCallPart,
  type Usage,
} from '../../protocol/messages.ts';
import type { Address } from '../address.ts';
import { failureFrom } from '../failures.ts';
import { count, inclusiveUsage, type Reply } from '../reply.ts';
import { TransientError } from '../retries.ts';

/** OpenRouter's record of reasoning, in the upstream vendor's own terms. */
interface ReasoningDetail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
}

type CallDelta = ChatCompletionChunk.Choice.Delta.ToolCall & {
  extra_content?: { google?: { thought_signature?: string } };
};

interface Delta extends Pick<ChatCompletionChunk.Choice.Delta, 'refusal'> {
  content?: string | ContentChunk[] | null;
  tool_calls?: CallDelta[];
  reasoning_content?: string | null;
  reasoning?: string | null;
  reasoning_details?: ReasoningDetail[];
}

interface WireUsage extends CompletionUsage {
  prompt_cache_hit_tokens?: number;
  cached_tokens?: number;
  cost?: number;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number };
}

interface Chunk {
  choices?: { delta?: Delta; finish_reason?: string | null; usage?: WireUsage }[];
  usage?: WireUsage | null;
  /** `error` says why Groq stopped the stream early. */
  x_groq?: { usage?: WireUsage | null; error?: string | null } | null;
}

/** Gateways pass on the finish reason of the model behind them, in its own spelling. */
const CUT = /length|max_(output_)?tokens|context_window/i;
const REFUSED = /content_filter|refusal|sensitive|safety|recitation|prohibited|guardrail/i;

/** Finish reasons with which a server reports a failure. */
const FAILED = /^(error|network_error|abort|insufficient_system_resource)$/;

function stopFor(reason: string): AssistantMessage['stop'] {
  if (CUT.test(reason)) {
    return 'length';
  }

  return REFUSED.test(reason) ? 'refusal' : 'end';
}

function toUsage(usage: WireUsage): Usage {
  const details = usage.prompt_tokens_details;
  // With the user's own upstream key, OpenRouter's cost is only its fee.
  const upstreamCost = usage.is_byok ? count(usage.cost_details?.upstream_inference_cost) : 0;

  return {
    ...inclusiveUsage({
      prompt: usage.prompt_tokens,
      cacheRead: details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens,
      cacheWrite: details?.cache_write_tokens,
      // Gemini counts its thinking only in the total.
      output: Math.max(count(usage.completion_tokens), count(usage.total_tokens - usage.prompt_tokens)),
    }),
    ...(typeof usage.cost === 'number' && { reportedCost: count(usage.cost) + upstreamCost }),
  };
}

/** With the same index and id, or neither, a call shows itself only by a name and a second set of arguments. */
function isAnotherCall(before: ToolCallPart, { function: called }: CallDelta): boolean {
  return Boolean(called?.name && called.arguments?.[0] === '{' && before.arguments && argumentsOf(before));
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
    const signature = delta.extra_content?.google?.thought_signature;
    let call = started.findLast(({ first }) => continues(first, delta))?.call;

    if (!call || isAnotherCall(call, delta)) {
      call = reply.startCall(delta.id, name);
      started.push({ first: delta, call });
    }

    if (signature) {
      call.opaque = { signature };
    }

    call.name ||= String(name ?? '');
    reply.addArguments(call, text && typeof text !== 'string' ? JSON.stringify(text) : (text ?? ''));
  };
}

/** Text and summaries come in pieces, and a signature after them. Encrypted entries come whole. */
function createDetailReader(reply: Reply): (detail: ReasoningDetail) => void {
  const details: ReasoningDetail[] = [];

  return (detail): void => {
    const last = details.at(-1);
    const field = detail.type === 'reasoning.summary' ? 'summary' : 'text';

    if (!last) {
      reply.startReasoning({ details });
    }

    if (
      !last ||
      last.type !== detail.type ||
      last.index !== detail.index ||
      detail.type === 'reasoning.encrypted'
    ) {
      details.push(detail);

      return;
    }

    const filled = Object.fromEntries(Object.entries(detail).filter(([, value]) => value));

    Object.assign(last, filled, { [field]: (last[field] ?? '') + (detail[field] ?? '') });
  };
}

/** Mistral's content is a list of thinking and text chunks. */
function createContentReader(reply: Reply): (chunk: ContentChunk) => void {
  const opaque = { signature: '' };

  return (chunk): void => {
    if (chunk.type === 'text') {
      reply.addText(chunk.text);
    } else if (chunk.type === 'thinking') {
      reply.addReasoning(chunk.thinking.map((piece) => ('text' in piece ? piece.text : '')).join(''), opaque);
      opaque.signature = chunk.signature || opaque.signature;
    }
  };
}

export function createChatReader(reply: Reply, address: Address): (chunk: Chunk) => void {
  const readCall = createCallReader(reply);
  let hasRefused = false;
  const readDetail = createDetailReader(reply);
  const readContent = createContentReader(reply);

  return (chunk): void => {
    const choice = chunk.choices?.[0];
    const delta = choice?.delta ?? {};
    const usage = chunk.usage ?? choice?.usage ?? chunk.x_groq?.usage;

    delta.reasoning_details?.forEach(readDetail);
    reply.addReasoning(
      delta.reasoning_content || delta.reasoning,
      delta.reasoning_content ? undefined : 'reasoning',
    );

    if (Array.isArray(delta.content)) {
      delta.content.forEach(readContent);
    } else {
      reply.addText(delta.content || delta.refusal);
    }

    hasRefused ||= Boolean(delta.refusal);
    delta.tool_calls?.forEach(readCall);

    if (usage) {
      reply.usage = toUsage(usage);
    }

    if (chunk.x_groq?.error) {
      const { error } = chunk.x_groq;

      throw failureFrom(address, { body: JSON.stringify({ message: error, code: error }) });
    }

    if (choice?.finish_reason) {
      if (FAILED.test(choice.finish_reason)) {
        throw new TransientError(`${address.vendor.name} gave up on the reply (${choice.finish_reason})`);
      }

      reply.stop = hasRefused ? 'refusal' : stopFor(choice.finish_reason);
    }
  };
}
