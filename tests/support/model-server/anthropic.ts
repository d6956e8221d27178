import type {
  MessageCreateParamsStreaming as Body,
  ContentBlock,
  MessageParam,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  Usage,
} from '@anthropic-ai/sdk/resources/messages';
import { blocksOf, checkRequest, pausedTexts, signatureOf } from './anthropic-rules.ts';
import type { ScriptedFailure, SeenMessage } from './script.ts';
import { checkPairing, type Frame, type FullReply, pieces, type ScriptedWire } from './wire.ts';

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

function textOf(content: string | { type: string; text?: string }[] = ''): string {
  return typeof content === 'string' ? content : content.map((block) => block.text ?? '').join('');
}

function see(message: MessageParam): SeenMessage[] {
  const blocks = blocksOf(message);

  if (message.role === 'assistant') {
    const calls = blocks
      .filter((block) => block.type === 'tool_use')
      .map(({ id, name, input }) => ({ id, name, args: input }));

    return [{ role: 'assistant', text: textOf(blocks), ...(calls.length > 0 && { calls }) }];
  }

  return blocks.flatMap((block): SeenMessage[] => {
    if (block.type === 'tool_result') {
      const isError = block.is_error ?? false;

      return [{ role: 'tool', text: textOf(block.content), callId: block.tool_use_id, isError }];
    }

    return block.type === 'text' ? [{ role: 'user', text: block.text }] : [];
  });
}

function errorBody({ status, message, type }: ScriptedFailure) {
  return { type: 'error', error: { type: type ?? ERROR_TYPES[status] ?? 'api_error', message } };
}

function frame(phase: Frame['phase'], event: RawMessageStreamEvent | { type: 'ping' }): Frame {
  return { phase, data: `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n` };
}

function contentFrames(reply: FullReply, body: Body): Frame[] {
  const frames: Frame[] = [];
  let index = 0;

  function add(phase: Frame['phase'], content_block: ContentBlock, deltas: RawContentBlockDelta[]) {
    const edge = phase === 'arguments' ? 'call' : 'lead';

    frames.push(
      frame(edge, { type: 'content_block_start', index, content_block }),
      ...deltas.map((delta) => frame(phase, { type: 'content_block_delta', index, delta })),
      frame(edge, { type: 'content_block_stop', index }),
    );
    index += 1;
  }

  if (reply.reasoning) {
    add('lead', { type: 'thinking', thinking: '', signature: '' }, [
      ...pieces(reply.reasoning).map((thinking) => ({ type: 'thinking_delta' as const, thinking })),
      { type: 'signature_delta', signature: signatureOf(body, reply.reasoning) },
    ]);
  }

  if (reply.text) {
    add(
      'text',
      { type: 'text', text: '', citations: null },
      pieces(reply.text).map((text) => ({ type: 'text_delta', text })),
    );
  }

  for (const { id, name, arguments: text } of reply.calls) {
    add(
      'arguments',
      { type: 'tool_use', id, name, input: {}, caller: { type: 'direct' } },
      pieces(text).map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    );
  }

  return frames;
}

export const anthropic: ScriptedWire<Body> = {
  contentType: 'text/event-stream; charset=utf-8',
  errorBody,
  errorFrame: (failure) => `event: error\ndata: ${JSON.stringify(errorBody(failure))}\n\n`,

  view: (body) => ({
    system: textOf(body.system),
    toolNames: body.tools?.flatMap((tool) => ('name' in tool ? tool.name : [])) ?? [],
    messages: body.messages.flatMap(see),
  }),

  check(body, context) {
    checkPairing(body.messages.flatMap(see));
    checkRequest(body, context);
  },

  frames(reply, body) {
    const natural = reply.calls.length > 0 ? 'tool_use' : 'end_turn';
    const reasons = { refusal: 'refusal', length: 'max_tokens', paused: 'pause_turn' } as const;
    const stop_reason = reply.stop ? reasons[reply.stop] : natural;

    if (reply.stop === 'paused') {
      pausedTexts.add(reply.text);
    }

    const unset = { container: null, stop_details: null, stop_sequence: null };
    const usage: Usage = {
      input_tokens: reply.usage.input,
      cache_read_input_tokens: reply.usage.cacheRead,
      cache_creation_input_tokens: reply.usage.cacheWrite,
      output_tokens: 1,
      cache_creation: {
        ephemeral_1h_input_tokens: reply.usage.cacheWriteHour ?? 0,
        ephemeral_5m_input_tokens: reply.usage.cacheWrite - (reply.usage.cacheWriteHour ?? 0),
      },
      inference_geo: null,
      output_tokens_details: null,
      server_tool_use: null,
      service_tier: 'standard',
      speed: null,
    };

    return [
      frame('lead', {
        type: 'message_start',
        message: {
          ...unset,
          id: 'msg_scripted',
          type: 'message',
          role: 'assistant',
          model: body.model,
          content: [],
          diagnostics: null,
          stop_reason: null,
          usage,
        },
      }),
      frame('lead', { type: 'ping' }),
      ...contentFrames(reply, body),
      frame('finish', {
        type: 'message_delta',
        delta: { ...unset, stop_reason },
        usage: {
          input_tokens: null,
          cache_read_input_tokens: null,
          cache_creation_input_tokens: null,
          output_tokens: reply.usage.output,
          output_tokens_details: null,
          server_tool_use: null,
        },
      }),
      frame('finish', { type: 'message_stop' }),
    ];
  },
};
